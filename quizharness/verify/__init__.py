"""Proving that a model, its server and its template give probabilities worth reading."""
