"""The families and layouts there are: the user's folder first, then the bundled ones."""

from functools import cache
from pathlib import Path

from quizharness.bundled import PROMPTS
from quizharness.errors import InputError
from quizharness.prompts.layout import Layout
from quizharness.prompts.llmquiz import read_llmquiz_folder
from quizharness.prompts.sources import (
    Source,
    by_name,
    inherit,
    look_up,
    read_folder,
    with_ancestors,
)


@cache
def _bundled(kind: str) -> dict[str, Source]:
    return by_name(read_folder(PROMPTS / kind))


class Catalogue:
    """A `promptdir` holds families at its top or in families/, and layouts in layouts/."""

    def __init__(self, promptdir: str | Path | None = None) -> None:
        self.own_families: dict[str, Source] = {}
        self.own_layouts: dict[str, Source] = {}
        if promptdir is None:
            return
        folder = Path(promptdir)
        if not folder.is_dir():
            raise InputError(f"--promptdir {folder}: no such folder.")
        self.own_families = by_name(
            read_folder(folder) + read_folder(folder / "families") + read_llmquiz_folder(folder)
        )
        self.own_layouts = by_name(read_folder(folder / "layouts"))

    @property
    def bundled_families(self) -> dict[str, Source]:
        return _bundled("families")

    @property
    def families(self) -> dict[str, Source]:
        return self.bundled_families | self.own_families

    @property
    def layouts(self) -> dict[str, Source]:
        return _bundled("layouts") | self.own_layouts

    def family(self, name: str) -> Source:
        """The family with all that it inherits."""
        family = look_up(name, self.families, "template")
        if family in self.bundled_families.values():
            return with_ancestors(family, self.bundled_families)
        return with_ancestors(family, self.own_families, self.bundled_families)

    def layout(self, name: str, labels: str | None = None) -> Layout:
        bundled = _bundled("layouts")
        source = with_ancestors(look_up(name, self.layouts, "layout"), self.own_layouts, bundled)
        return Layout(inherit(source, bundled["default"]), labels)
