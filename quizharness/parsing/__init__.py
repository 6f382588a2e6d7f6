"""Reading the chosen option, or the number, out of a model's free text. It never guesses."""
