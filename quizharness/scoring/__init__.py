"""Pure functions from a run's stored readings to every number that is published."""
