"""Every kind of server that is known by name."""

from quizharness.backends.dialects.bundled import Bundled
from quizharness.backends.dialects.generic import Dialect
from quizharness.backends.dialects.webui import Webui

DIALECTS: dict[str, type[Dialect]] = {kind.name: kind for kind in (Bundled, Webui, Dialect)}
