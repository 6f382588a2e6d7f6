"""A model's chat template and special tokens, from its small files alone: no weights are loaded."""

import json
from pathlib import Path
from typing import Any

from quizharness.backends.base import Endpoint
from quizharness.errors import InputError, MissingExtra

_FILES = (
    "special_tokens_map.json",
    "tokenizer_config.json",
    "chat_template.json",
    "chat_template.jinja",
)


def read_model_files(model: str) -> Endpoint:
    """What a server would report of the markup of `model`, a folder or a hub name."""
    folder = Path(model).expanduser()
    local = folder.is_dir()
    paths = [folder / name for name in _FILES] if local else _download(model)
    # As in transformers, each file overrides those before it.
    config: dict[str, Any] = {}
    for path in filter(Path.is_file, paths):
        config |= _read(path)
    if not config:
        raise InputError(
            f"Found no tokenizer_config.json for {model}. Check the name or the folder; for a GGUF "
            "file or an Ollama tag, use the URL of the server that runs it."
        )
    template = config.get("chat_template")
    if isinstance(template, list):
        template = {each["name"]: each["template"] for each in template}.get("default")
    return Endpoint(
        model=folder.resolve().name if local else folder.name,
        full_name=str(folder.resolve()) if local else model,
        route="raw",
        chat_template=template,
        base_model=not template,
        bos_token=_token(config.get("bos_token")),
        eos_token=_token(config.get("eos_token")),
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8")
        return {"chat_template": text} if path.suffix == ".jinja" else dict(json.loads(text))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path}: cannot read: {error}") from error


def _token(entry: str | dict[str, str] | None) -> str:
    return entry["content"] if isinstance(entry, dict) else entry or ""


def _download(model: str) -> list[Path]:
    try:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError
    except ImportError as error:
        raise MissingExtra("server") from error
    paths = []
    for name in _FILES:
        try:
            paths.append(Path(hf_hub_download(model, name)))
        except EntryNotFoundError:
            continue
        except (OSError, ValueError) as error:
            raise InputError(
                f"{model} is no folder, and the hub does not give it ({type(error).__name__}). "
                "Check the name; a gated model needs HF_TOKEN."
            ) from error
    return paths
