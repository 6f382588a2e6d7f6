"""Asking a quiz, and the run folder that keeps what was read."""
