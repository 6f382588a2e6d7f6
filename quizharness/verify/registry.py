"""Files of verified models: the one that ships, and the user's own."""

from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import ValidationError

from quizharness.errors import InputError
from quizharness.files import cannot_write, write_atomically
from quizharness.verify.results import Entry, Stored

BUNDLED = Path(__file__).with_name("registry.json")
_PROBLEMS_SHOWN = 5


class Registry(Stored):
    format: Literal[1] = 1
    entries: tuple[Entry, ...] = ()

    def find(self, model: str, server: str = "local") -> Entry | None:
        return next((e for e in self.entries if (e.model, e.server) == (model, server)), None)


def load_registry(path: str | Path = BUNDLED) -> Registry:
    """By default the bundled one. A file that does not exist yet is an empty registry."""
    try:
        return Registry.model_validate_json(Path(path).read_bytes())
    except FileNotFoundError:
        return Registry()
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}). Check the path.") from None
    except ValidationError as error:
        problems = (
            f"{path}: {'.'.join(map(str, each['loc'])) or 'not a registry'}: {each['msg']}."
            for each in error.errors()[:_PROBLEMS_SHOWN]
        )
        raise InputError(*problems, "Mend the file, or name another with --registry.") from None


def save_entry(path: Path, entry: Entry) -> None:
    """Under a lock, and from what the file holds now, so that two runs lose nothing."""
    try:
        with FileLock(path.with_name(f".{path.name}.lock")):
            entries = {(e.model, e.server): e for e in (*load_registry(path).entries, entry)}
            registry = Registry(entries=tuple(entries[key] for key in sorted(entries)))
            write_atomically(path, f"{registry.model_dump_json(indent=1)}\n".encode())
    except OSError as error:
        raise cannot_write(path, error) from error
