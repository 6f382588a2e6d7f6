"""Reading a data file, a folder of them or a dataset into a quiz."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from quizharness.errors import InputError, MissingExtra
from quizharness.quiz.access import Reach, real
from quizharness.quiz.documents import check_rows
from quizharness.quiz.formats import read_tables
from quizharness.quiz.hub import Dataset
from quizharness.quiz.images import ImageLoader
from quizharness.quiz.model import Axis, Question, Quiz, Source
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.rows import TableReader
from quizharness.quiz.splits import ASKED, files_in, quiz_name, subject_of
from quizharness.quiz.table import Table
from quizharness.quiz.values import BadValue

_MOST_NOTES = 12


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def joint_sha256(parts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode(errors="replace") + b"\n")
    return digest.hexdigest()


@dataclass
class DataReader:
    """Gathers tables. `reach` bounds what they may name; by default, their own folder."""

    recipe: Recipe
    reach: Reach | None = None
    # The quiz file, which may lie in the folder that it points at.
    pointer: Path | None = None
    readers: list[TableReader] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def read(self, location: Path | Dataset) -> Quiz:
        if isinstance(location, Dataset):
            return self.dataset(location, ASKED)
        if location.is_dir():
            return self.folder(location)
        return self.file(location, read_tables(location, self.recipe))

    def file(self, path: Path, tables: Sequence[Table]) -> Quiz:
        images = ImageLoader(path.parent, self.reach or Reach(path.parent))
        self.add(tables, images, subject_of(path, in_folder=False), path.stem, "")
        return self.quiz(quiz_name(path.absolute()), str(real(path)), file_sha256(path))

    def folder(self, folder: Path) -> Quiz:
        paths, self.notes = files_in(folder, self.pointer)
        self.files(folder, paths)
        sha256 = joint_sha256(f"{p.relative_to(folder).as_posix()} {file_sha256(p)}" for p in paths)
        return self.quiz(quiz_name(real(folder)), str(real(folder)), sha256)

    def files(self, folder: Path, paths: Sequence[Path]) -> None:
        reach = self.reach or Reach(folder)
        subjects = [subject_of(path.absolute(), in_folder=True) for path in paths]
        counts = Counter(subjects)
        problems: list[str] = []
        for path, subject in zip(paths, subjects, strict=True):
            name = path.relative_to(folder).as_posix()
            try:
                tables = read_tables(reach.check(path, name), self.recipe)
                prefix = f"{subject if counts[subject] == 1 else name}/"
                self.add(tables, ImageLoader(path.parent, reach), subject, subject, prefix)
            except BadValue as error:
                problems.append(f"{folder}: {error}")
            except MissingExtra:
                raise
            except InputError as error:
                problems += error.problems
            check_rows(folder, len(self.questions))
        if problems:
            raise InputError(*problems)

    def dataset(self, dataset: Dataset, preferred: Sequence[str]) -> Quiz:
        dataset, table = dataset.read(preferred)
        name = "-".join(filter(None, (dataset.name.split("/")[1], dataset.config, dataset.split)))
        images = ImageLoader(dataset.folder(), Reach(dataset.folder()))
        self.notes.append(f"Read {dataset}.")
        self.add([table], images, "", name, "")
        return self.quiz(name, str(dataset), joint_sha256(map(repr, table.rows)))

    def add(
        self, tables: Sequence[Table], images: ImageLoader, subject: str, trait: str, prefix: str
    ) -> None:
        if len(self.recipe.axes) == 1:
            trait = self.recipe.axes[0]
        for table in tables:
            reader = TableReader(table, self.recipe, images, table.sheet or subject, trait)
            self.readers.append(reader)
            questions = reader.read()
            if start := prefix + (f"{table.sheet}/" if table.sheet else ""):
                # Where rows name their own subjects, the file is still there to select by.
                tag = (reader.subject,) if "subject" in reader.fields else ()
                questions = [replace(q, id=start + q.id, tags=q.tags + tag) for q in questions]
            self.questions += questions

    def quiz(self, name: str, path: str, sha256: str) -> Quiz:
        readers = self.readers
        notes = list(dict.fromkeys(self.notes + [n for each in readers for n in each.notes()]))
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = ["The files differ further: validate one to see how it is read."]
        for reason in readers[0].left_out:
            if places := [place for each in readers for place in each.left_out[reason]]:
                shown = ", ".join(Path(place).name for place in places[:5])
                more = ", ..." if len(places) > 5 else ""
                notes.append(f"LEFT OUT {len(places)} row(s) {reason}: {shown}{more}.")
        if not self.questions:
            raise InputError(f"{path}: no row can be asked. {notes[-1]}")
        rows = sum(len(each.table.rows) for each in readers)
        source = Source(path, sha256, rows, tuple(notes), answer_as=readers[0].answer_as)
        return Quiz(name, tuple(self.questions), self.axes(), source=source)

    def axes(self) -> tuple[Axis, ...]:
        traits = {each.trait for each in self.readers if "matching" in each.fields}
        return tuple(
            Axis(name, low="Never matches", high="Always matches", range=(0, 100))
            if name in traits
            else Axis(name)
            for name in weighted_axes(self.questions)
        )


def weighted_axes(questions: Iterable[Question]) -> list[str]:
    return list({axis: 0 for q in questions for option in q.options for axis in option.weights})
