"""Everything below the HTTP layer: loading a model, and running jobs on it."""

from quizharness_server.engine.images import ImageCache
from quizharness_server.engine.loading import LoadedModel
from quizharness_server.engine.loop import Lane, ThreadedEngine
from quizharness_server.engine.padded import PaddedRunner


def start_engine(loaded: LoadedModel, *, cache_bytes: int | None = None) -> ThreadedEngine:
    padded = PaddedRunner(loaded, ImageCache(loaded.model), 256, 16384)
    return ThreadedEngine("padded", [Lane(padded, 2048)], lambda: (0, 0))
