"""Everything below the HTTP layer: loading a model, and running jobs on it."""

from quizharness_server.engine.startup import start_engine

__all__ = ["start_engine"]
