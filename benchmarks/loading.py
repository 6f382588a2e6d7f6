"""How long a large file takes to load in each format, and an oversized one to be refused.

    python benchmarks/loading.py [--rows 100000] [--formats csv,jsonl]

Each load is also given as a multiple of the format's own parser on the same file, and of a file
a tenth as long. Exits with status 3 if a load or a refusal misses its target.
"""

import argparse
import csv
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import openpyxl
import PIL.Image
import pyarrow
import pyarrow.parquet
import yaml

from quizharness.errors import InputError
from quizharness.quiz import limits
from quizharness.quiz.loading import load_quiz

SECONDS_PER_ROW = 5 / 100_000
REFUSAL_SECONDS = 1
HEADER = ["question", "A", "B", "C", "D", "answer"]


def make_rows(count: int) -> list[list[str]]:
    draw = random.Random(0)
    words = [f"word{number}" for number in range(5000)]
    return [
        [
            " ".join(draw.choices(words, k=16)) + "?",
            *(" ".join(draw.choices(words, k=3)) for _ in range(4)),
            draw.choice("ABCD"),
        ]
        for _ in range(count)
    ]


def write(path: Path, rows: list[list[str]]) -> None:
    records = [{"question": row[0], "options": row[1:5], "answer": row[5]} for row in rows]
    match path.suffix:
        case ".csv":
            with path.open("w", newline="") as file:
                csv.writer(file).writerows([HEADER, *rows])
        case ".jsonl":
            path.write_text("\n".join(map(json.dumps, records)))
        case ".json":
            path.write_text(json.dumps(records, indent=2))
        case ".yaml":
            entry = "- text: {}\n  options: [{}, {}, {}, {}]\n  answer: {}\n"
            path.write_text("questions:\n" + "".join(entry.format(*row) for row in rows))
        case ".parquet":
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path)
        case ".xlsx":
            book = openpyxl.Workbook(write_only=True)
            sheet = book.create_sheet()
            for row in [HEADER, *rows]:
                sheet.append(row)
            book.save(path)


PARSERS: dict[str, Callable[[Path], object]] = {
    "csv": lambda path: list(csv.DictReader(path.read_text().splitlines())),
    "jsonl": lambda path: list(map(json.loads, path.read_text().splitlines())),
    "json": lambda path: json.loads(path.read_text()),
    "parquet": lambda path: pyarrow.parquet.read_table(path).to_pylist(),
    "yaml": lambda path: yaml.load(path.read_text(), yaml.CSafeLoader),
    "xlsx": lambda path: list(openpyxl.load_workbook(path, read_only=True).active.values),
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def load(path: Path, rows: int) -> None:
    if len(load_quiz(path).questions) != rows:
        sys.exit(f"{path.name} lost rows.")


def time_loading(folder: Path, kind: str, rows: list[list[str]]) -> bool:
    small, large = folder / f"small.{kind}", folder / f"large.{kind}"
    write(small, rows[::10])
    write(large, rows)
    tenth = min(seconds(partial(load, small, len(rows[::10]))) for _ in range(2))
    whole = seconds(partial(load, large, len(rows)))
    parser = seconds(partial(PARSERS[kind], large))
    print(
        f"{kind:8} {whole:5.2f} s  {whole / parser:4.1f}x the bare parser  "
        f"{whole / tenth:4.1f}x a tenth of the rows"
    )
    return whole < SECONDS_PER_ROW * len(rows)


def write_excesses(folder: Path) -> list[Path]:
    with (folder / "oversized.csv").open("wb") as file:
        file.truncate(limits.TEXT_FILE_BYTES + 1)
    for name in ("nested.json", "nested.yaml"):
        (folder / name).write_text("[" * 100_000 + "]" * 100_000)
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    (folder / "aliases.yaml").write_text("\n".join(["a0: &a0 [x]", *levels]))
    PIL.Image.new("1", (10_000, 10_000)).save(folder / "huge.png")
    (folder / "image.csv").write_text("question,A,B,answer,image\nWhat?,x,y,A,huge.png\n")
    names = ("oversized.csv", "nested.json", "nested.yaml", "aliases.yaml", "image.csv")
    return [folder / name for name in names]


def refuse(path: Path) -> None:
    try:
        reason = load_quiz(path).questions[0].images[0].problem
    except InputError as error:
        reason = str(error)
    if "limit" not in (reason or ""):
        sys.exit(f"{path.name} was not refused at a limit.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--formats", default=",".join(PARSERS))
    arguments = parser.parse_args()
    rows = make_rows(arguments.rows)
    with tempfile.TemporaryDirectory() as name:
        met = [time_loading(Path(name), kind, rows) for kind in arguments.formats.split(",")]
        for path in write_excesses(Path(name)):
            took = seconds(partial(refuse, path))
            print(f"{path.name:14} refused in {took * 1000:.1f} ms")
            met.append(took < REFUSAL_SECONDS)
    sys.exit(0 if all(met) else 3)


if __name__ == "__main__":
    main()
