"""From a spreadsheet's cells to a table: title rows, the header or the lack of one, ragged rows."""

import re
from collections import Counter
from collections.abc import Sequence

from quizharness.errors import InputError
from quizharness.quiz.names import NAMES, plain, unannotated
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.table import Table, check_columns
from quizharness.quiz.values import brief

# A row's number in the file, and its cells up to the last filled one.
Line = tuple[int, list[str]]

LOOKAHEAD = 50
_KEY = re.compile(r"\(?([A-Za-z]|\d{1,2})[.)]?")


def trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def usual_width(lines: Sequence[Line]) -> tuple[int, int]:
    """The commonest number of cells near the top, and how many rows have it."""
    widths = Counter(len(cells) for _, cells in lines[:LOOKAHEAD])
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def named_header(lines: Sequence[Line], recipe: Recipe) -> int | None:
    """The first row that names the questions' column and has only narrower rows above it."""
    wanted = {plain(name) for name in recipe.fields.get("text") or ()} | {*NAMES["text"]}
    # As likely an option in a row of logic as a column's name.
    wanted.remove("q")
    widest = 0
    for index, (_, cells) in enumerate(lines[:LOOKAHEAD]):
        filled = _filled(cells)
        names = {*map(plain, cells), *map(unannotated, cells if filled > 1 else ())}
        if (widest < filled or widest == 1) and not wanted.isdisjoint(names):
            return index
        widest = max(widest, filled)
    return None


def _ends_in_key(cells: list[str]) -> bool:
    last = cells[-1].strip()
    return len(cells) > 3 and (bool(_KEY.fullmatch(last)) or last in map(str.strip, cells[1:-1]))


def _is_headerless(lines: Sequence[Line], recipe: Recipe) -> bool:
    """MMLU's layout: every row, the first too, ends in its key."""
    top = lines[:LOOKAHEAD]
    first = top[0][1]
    if named_header(top[:1], recipe) == 0 and len(first[0].split()) < 3:
        return False
    return _ends_in_key(first) and 2 * sum(_ends_in_key(cells) for _, cells in top) > len(top)


def table_from_cells(place: str, lines: list[Line], recipe: Recipe, unit: str) -> Table:
    if not lines:
        raise InputError(f"{place}: is empty.")
    check_columns(place, max(len(cells) for _, cells in lines))
    start, has_header = _find_start(place, lines, recipe)
    if has_header:
        header = lines[start][1]
        names = _column_names(place, header)
    else:
        header = []
        names = [f"column {n}" for n in range(1, usual_width(lines[start:])[0] + 1)]
    body = [line for line in lines[start + has_header :] if line[1] != header]
    repeats = len(lines) - start - has_header - len(body)
    total = body.pop() if body and _is_total(body[-1][1]) else None
    table = Table(
        place, [], [number for number, _ in body], unit, from_cells=True, has_header=has_header
    )
    if start:
        table.notes.append(f"Skipped {start} title {unit}(s), from {brief(' '.join(lines[0][1]))}.")
    if repeats:
        table.notes.append(f"Skipped {repeats} repeat(s) of the header.")
    if total:
        table.notes.append(f"Skipped the total in {unit} {total[0]}.")
    for index, (_, cells) in enumerate(body):
        if len(cells) > len(names) or (len(cells) < len(names) and not has_header):
            table.faults[index] = (
                f"has {len(cells)} cells where the table has {len(names)} columns. Give each "
                "column a name, fill the row, or put quotes around a text that holds the separator."
            )
        table.rows.append(dict(zip(names, cells, strict=False)))
    return table


def _is_total(cells: list[str]) -> bool:
    words = [plain(cell) for cell in cells if any(map(str.isalpha, cell))]
    return words in (["total"], ["totals"], ["grandtotal"])


def _find_start(place: str, lines: list[Line], recipe: Recipe) -> tuple[int, bool]:
    if recipe.header:
        for index, (number, _) in enumerate(lines):
            if number == recipe.header:
                return index, True
        raise InputError(f"{place}: `header` says row {recipe.header}, which is empty.")
    enough = min(usual_width(lines)[0] // 2 + 1, max(_filled(c) for _, c in lines[:LOOKAHEAD]))
    wide = next(index for index, (_, cells) in enumerate(lines) if _filled(cells) >= enough)
    if recipe.header == 0 or _is_headerless(lines[wide : wide + LOOKAHEAD], recipe):
        return wide, False
    named = named_header(lines, recipe)
    # A lone "Question" above a wider table is a title.
    if named is not None and named < wide and _filled(lines[named][1]) == 1:
        below = named_header(lines[wide : wide + 1], recipe)
        named = named if below is None else wide
    start = wide if named is None else named
    return start + _heads_a_header(lines[start : start + 2], recipe), True


def _heads_a_header(pair: list[Line], recipe: Recipe) -> bool:
    """A header of two rows, with "Options" merged over A, B and C, is named by the lower one."""
    upper, lower = pair[0][1], pair[-1][1]
    shared = [cell for cell, below in zip(upper, lower, strict=False) if cell == below]
    return _filled(lower) > _filled(upper) and named_header([(0, shared)], recipe) == 0


def _column_names(place: str, header: list[str]) -> list[str]:
    names = [" ".join(cell.split()) or f"column {n}" for n, cell in enumerate(header, 1)]
    totals = Counter(map(plain, names))
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        if totals[key := plain(name)] == 1 or not key:
            continue
        if key not in ("option", "choice", "distractor", "wrong", "wronganswer", "incorrectanswer"):
            raise InputError(f"{place}: two columns are named {brief(name)}. Rename one.")
        seen[key] += 1
        names[index] = f"{name} {seen[key]}"
    return names
