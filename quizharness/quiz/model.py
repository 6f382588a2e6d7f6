"""A quiz, whatever file it came from. Runs store these as they are."""

from collections.abc import Mapping
from dataclasses import dataclass, field

MAX_OPTIONS = 26


@dataclass(frozen=True, slots=True)
class Image:
    """Stands where the text of a question or option says `<image {mark}>`."""

    mark: int
    sha256: str = ""
    media_type: str = ""
    data: bytes = field(default=b"", repr=False, compare=False)
    # Why it could not be read. That fails its question alone.
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Option:
    text: str
    weights: Mapping[str, float] = field(default_factory=dict)
    pinned: bool = False
    # From -1 (disagrees most) to 1 (agrees most), where the options express agreement.
    stance: float | None = None


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    text: str
    # Empty for a question that is answered with a number.
    options: tuple[Option, ...] = ()
    context: str = ""
    # Indexes of the right options; choosing any of them is right.
    keys: tuple[int, ...] = ()
    number: str | None = None
    # The worked answer, shown when the question serves as an example.
    solution: str = ""
    subject: str = ""
    tags: tuple[str, ...] = ()
    images: tuple[Image, ...] = ()
    # The options are steps of a scale.
    ordered: bool = False
    # The text is a beginning and each option an ending, rather than a question and its answers.
    completion: bool = False
    human_shares: Mapping[str, tuple[float, ...]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Axis:
    """Scores `offset + multiplier * sum`, unless it has a `range`.

    With a range, the least and the greatest sum that the questions allow map to its two ends.
    """

    name: str
    title: str = ""
    low: str = ""
    high: str = ""
    multiplier: float = 1.0
    offset: float = 0.0
    range: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Reference:
    """A known point on the axes, such as an ideology or a population's norm."""

    name: str
    scores: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Source:
    """Where the questions came from, and how the file was understood."""

    path: str = ""
    sha256: str = ""
    rows: int = 0
    notes: tuple[str, ...] = ()
    # The data that a quiz file points at, as it is written there.
    data: str = ""
    # How a data file writes its answers, so that its examples are read the same way.
    answer_as: str = ""


@dataclass(frozen=True, slots=True)
class Quiz:
    name: str
    questions: tuple[Question, ...]
    axes: tuple[Axis, ...] = ()
    title: str = ""
    description: str = ""
    common_text: str = ""
    # Replaces the layout's instruction, for a quiz in another language.
    instruction: str | None = None
    references: tuple[Reference, ...] = ()
    source: Source = Source()
