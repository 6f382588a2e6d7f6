"""Time the bundled server beside its peers, on the same prompts and weights, in one run."""
