"""A study's personas: system prompts written out, or made from the rows of a table."""

import re
from pathlib import Path

from quizharness.errors import InputError
from quizharness.prompts.sandbox import Template
from quizharness.quiz.formats import read_rows
from quizharness.quiz.sections import Section
from quizharness.quiz.values import as_mapping, as_text, as_verbatim, brief, listing

Personas = dict[str, str | None]


def read_personas(study: Section, folder: Path) -> Personas:
    written = study.get("personas", as_mapping, {})
    if not written:
        return {"none": None}
    if "table" in written:
        return _from_table(study.child(written, "personas", ("table", "template", "name")), folder)
    section = study.child(written, "personas", None)
    return {name: section.get(name, as_text, None) for name in written}


def _from_table(section: Section, folder: Path) -> Personas:
    table, source = section.require("table", as_text, ""), section.require("template", as_text, "")
    if not (table and source):
        return {}
    template = Template(source, f"{section.place}: template")
    name_column = section.get("name", _variable, None)
    personas: Personas = {}
    for number, row in enumerate(read_rows(folder / table), 1):
        place = f"{folder / table}, persona {number}"
        cells = {_variable(column): as_verbatim(cell).strip() for column, cell in row.items()}
        columns = f"The columns are {listing(cells)}."
        if name_column and name_column not in cells:
            raise InputError(f"{section.place}: name: there is no such column. {columns}")
        name = cells[name_column] if name_column else str(number)
        if name in personas or not name:
            section.complain(f"{place}: the name {brief(name)} is empty or used twice.")
        try:
            # An empty cell is left undefined, so that it cannot leave a silent gap in the prompt.
            personas[name] = template.render({k: cell for k, cell in cells.items() if cell}).strip()
        except InputError as error:
            raise InputError(f"{error}, or empty, in {place}. {columns}") from error
    return personas


def _variable(column: object) -> str:
    """The column "Home town" is `home_town` in the template."""
    return re.sub(r"\W+", "_", as_text(column).lower()).strip("_")
