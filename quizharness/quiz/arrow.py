"""Parquet files, and the Arrow batches that Hugging Face datasets come in too."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from quizharness.errors import InputError, MissingExtra
from quizharness.quiz import limits
from quizharness.quiz.documents import check_rows, check_size, check_unpacked
from quizharness.quiz.table import Table

BATCH_ROWS = 256


def read_parquet(path: Path) -> Table:
    try:
        import pyarrow.parquet
    except ImportError:
        raise MissingExtra("parquet") from None
    check_size(path, limits.PACKED_FILE_BYTES)
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            check_rows(path, file.metadata.num_rows)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size = sum(group.total_byte_size for group in groups)
            check_unpacked(str(path), size, limits.PACKED_FILE_BYTES)
            return table_from_batches(str(path), file.iter_batches(BATCH_ROWS))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: is not a readable Parquet file ({error})") from None


def table_from_batches(place: str, batches: Iterable[Any]) -> Table:
    rows: list[dict[str, Any]] = []
    size = 0
    for batch in batches:
        size += batch.nbytes
        check_unpacked(place, size, limits.PACKED_FILE_BYTES)
        rows += batch.to_pylist(maps_as_pydicts="strict")
    return Table(place, rows, range(1, len(rows) + 1))
