"""Many runs from one file: models by quizzes by personas by layouts by label sets."""
