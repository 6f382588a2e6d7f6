"""Test code that uses quizharness with no network, key or weights. See docs/testing.md."""

from importlib.util import find_spec

from quizharness.errors import MissingExtra

if find_spec("respx") is None:
    raise MissingExtra("testing")

from quizharness.testing.dialects import DIALECTS
from quizharness.testing.endpoint import FakeEndpoint, Request
from quizharness.testing.faults import Faults
from quizharness.testing.quirks import Quirks
from quizharness.testing.recording import record, replay
from quizharness.testing.respondents import (
    Respondent,
    always_agrees,
    fixed,
    knows,
    label_biased,
    refuses,
    uniform,
)
from quizharness.testing.shown import Shown

__all__ = [
    "DIALECTS",
    "FakeEndpoint",
    "Faults",
    "Quirks",
    "Request",
    "Respondent",
    "Shown",
    "always_agrees",
    "fixed",
    "knows",
    "label_biased",
    "record",
    "refuses",
    "replay",
    "uniform",
]
