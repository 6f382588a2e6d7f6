"""Hugging Face datasets, named as hf:OWNER/NAME[@REVISION][:CONFIG[:SPLIT]]."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from quizharness.errors import InputError, MissingExtra
from quizharness.quiz.arrow import BATCH_ROWS, table_from_batches
from quizharness.quiz.documents import check_rows
from quizharness.quiz.splits import best_split
from quizharness.quiz.table import Table
from quizharness.quiz.values import listing

PREFIX = "hf:"
_ADDRESS = re.compile(r"hf:(\w[\w.-]*/\w[\w.-]*)(?:@([\w./-]+))?(?::([^:]*))?(?::([\w.-]+))?")


@dataclass(frozen=True)
class Dataset:
    name: str
    revision: str | None
    config: str | None
    split: str | None

    @classmethod
    def parse(cls, address: str) -> "Dataset":
        if not (match := _ADDRESS.fullmatch(address)):
            raise InputError(
                f"{address}: write a dataset as hf:OWNER/NAME, hf:OWNER/NAME:CONFIG or "
                "hf:OWNER/NAME:CONFIG:SPLIT, such as hf:cais/mmlu:anatomy:test."
            )
        if Path(match[1]).exists():
            raise InputError(
                f"{address}: the local folder {match[1]} would be read in its place. Name that "
                "folder without hf:, or run from elsewhere."
            )
        return cls(match[1], match[2], match[3] or None, match[4])

    def __str__(self) -> str:
        revision = f"@{self.revision}" if self.revision else ""
        return f"{PREFIX}{self.name}{revision}:{self.config or ''}:{self.split or ''}".rstrip(":")

    def folder(self) -> Path:
        """Where its files are kept, which is all that its rows may name."""
        from huggingface_hub.constants import HF_HUB_CACHE

        return Path(HF_HUB_CACHE, f"datasets--{self.name.replace('/', '--')}")

    def read(self, preferred: Sequence[str]) -> tuple["Dataset", Table]:
        """Its named split, or else the first of those preferred."""
        try:
            import datasets
        except ImportError:
            raise MissingExtra("datasets") from None
        try:
            split = self.split
            if split is None:
                splits = datasets.get_dataset_split_names(
                    self.name, self.config, revision=self.revision
                )
                split = best_split(splits, preferred)
                if split is None:
                    raise InputError(f"{self}: name one of its splits: {listing(splits)}.")
            rows = datasets.load_dataset(
                self.name, self.config, split=split, revision=self.revision
            )
        except InputError:
            raise
        except Exception as error:
            # The library raises anything from ValueError to its HTTP client's errors.
            raise InputError(f"{self}: cannot be loaded. {error}") from None
        chosen = replace(self, split=split)
        check_rows(str(chosen), len(rows))
        return chosen, table_from_batches(str(chosen), rows.with_format("arrow").iter(BATCH_ROWS))
