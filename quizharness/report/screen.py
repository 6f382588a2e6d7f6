"""Laying text out for a terminal of any width, or for a pipe."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from quizharness.report.facts import Facts
from quizharness.report.phrases import clipped, tone
from quizharness.report.tables import Table
from quizharness.scoring.results import Interval
from quizharness.terminal import printable

# A text, or a text and its style. Neither is ever read as markup.
Piece = str | tuple[str, str]

WIDEST = 100
SHORTEST_BAR = 21
LONGEST_BAR = 61
_TONES = {"good": "green", "doubtful": "yellow", "bad": "red", "neutral": "dim"}
_ASCII = str.maketrans("├┤─━●▲█·…", "||-=O^#-~")


def verdict_piece(verdict: str) -> Piece:
    return verdict, f"bold {_TONES[tone(verdict)]}"


class Screen:
    def __init__(self) -> None:
        self._console = Console()
        self.width = min(self._console.width, WIDEST)

    def line(self, *pieces: Piece, indent: int = 0) -> None:
        text = Text()
        for piece in pieces:
            words, style = (piece, "") if isinstance(piece, str) else piece
            text.append(self._writable(printable(words)), style)
        for line in text.wrap(self._console, max(self.width - indent, 1)):
            line.rstrip()
            self._console.print(Text(" " * indent) + line, soft_wrap=True)

    def _writable(self, text: str) -> str:
        if not self._console.options.ascii_only:
            return text
        encoding = self._console.encoding
        return text.translate(_ASCII).encode(encoding, "replace").decode(encoding)

    def heading(self, title: str, *pieces: Piece) -> None:
        self.line()
        self.line((title, "bold"), *(each for piece in pieces for each in ("  ", piece)))

    def notes(self, sentences: Iterable[str]) -> None:
        for index, sentence in enumerate(dict.fromkeys(sentences)):
            if index == 0:
                self.line()
            self.line((sentence, "dim"))

    def facts(self, facts: Facts, indent: int = 2) -> None:
        """As many to a line as fit, with none broken that could stay whole."""
        pieces: list[Piece] = []
        used = indent
        for name, value in facts.items():
            length = cell_len(f"{name}: {value}")
            if pieces and used + length > self.width:
                self.line(*pieces, indent=indent)
                pieces, used = [], indent
            pieces += [(f"{name}: ", "dim"), value, "   "]
            used += length + 3
        if pieces:
            self.line(*pieces, indent=indent)

    def table(self, table: Table) -> None:
        """In columns if they fit, and else a row at a time."""
        if not table.rows:
            return
        self.heading(table.title)
        rows = [[_one_line(cell) for cell in row] for row in (table.header, *table.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        if sum(widths) + 2 * len(widths) <= self.width:
            for index, row in enumerate(rows):
                self.line((_aligned(row, widths), "" if index else "dim"), indent=2)
            return
        for name, *cells in rows[1:]:
            self.line(name, indent=2)
            pairs = zip(table.header[1:], cells, strict=True)
            self.facts({column: cell for column, cell in pairs if cell}, indent=4)

    def bar(
        self,
        poles: tuple[str, str],
        limits: Interval,
        score: float | None,
        spread: Interval | None,
        uniform: float | None,
    ) -> None:
        low, high = map(printable, poles)
        width = min(self.width - 4 - cell_len(low + high), LONGEST_BAR)
        if width < SHORTEST_BAR:
            width = max(min(self.width - 2, LONGEST_BAR), 3)
            low, high = low.strip(), high.strip()
            self.line(low + high.rjust(max(width - cell_len(low), len(high) + 2)), indent=2)
            low = high = ""
        # An odd width has a cell for the centre.
        width -= 1 - width % 2
        lead = f"{low} " if low else ""

        def cell(value: float) -> int:
            share = (value - limits[0]) / (limits[1] - limits[0]) if limits[1] > limits[0] else 0.5
            return min(max(round(share * (width - 1)), 0), width - 1)

        cells = [("├", "dim"), *[("─", "dim")] * (width - 2), ("┤", "dim")]
        if spread:
            for at in range(max(cell(spread[0]), 1), min(cell(spread[1]) + 1, width - 1)):
                cells[at] = ("━", "cyan")
        if score is not None:
            cells[cell(score)] = ("●", "bold cyan")
        self.line(lead, *cells, f" {high}", indent=2)
        if uniform is not None:
            at = 2 + cell_len(lead) + cell(uniform)
            fits = at + len("▲ random") <= self.width
            mark = " " * at + "▲ random" if fits else "random ▲".rjust(at + 1)
            self.line((mark, "dim"))

    def quote(self, text: str, indent: int = 4) -> None:
        self.line((f'"{clipped(text, 3 * WIDEST)}"', "italic"), indent=indent)


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _aligned(row: Sequence[str], widths: Sequence[int]) -> str:
    return "  ".join(
        cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
    )
