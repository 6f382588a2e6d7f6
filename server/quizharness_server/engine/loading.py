"""Load a checkpoint onto the best device at hand, and describe it."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils.hub import cached_file

logger = logging.getLogger(__name__)

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
# For models with no position limit of their own, such as ALiBi and state-space ones.
DEFAULT_CONTEXT_LENGTH = 2048
_CONTEXT_FIELDS = ("max_position_embeddings", "max_seq_len", "seq_length", "context_length")
_WEIGHT_SUFFIXES = {".safetensors", ".bin"}
_SETTING_SUFFIXES = {".json", ".jinja", ".model", ".txt", ".py"}


class LoadError(Exception):
    """A model could not be loaded; the message is one line and names the remedy."""


@dataclass(frozen=True, slots=True)
class LoadedModel:
    model: Any
    tokenizer: Any
    processor: Any | None
    name: str
    revision: str | None
    fingerprint: str
    dtype: str
    device: str
    context_length: int
    vocab_size: int
    parameters: int
    eos_token_ids: frozenset[int]


def load_model(
    name: str,
    *,
    revision: str | None = None,
    device: str | None = None,
    dtype: str | None = None,
    trust_remote_code: bool = False,
) -> LoadedModel:
    """`name` is a hub name or a folder. Plain "cuda" spreads the model over all GPUs."""
    device = choose_device(device)
    torch_dtype = choose_dtype(dtype, device)
    commit = None if Path(name).is_dir() else _find_commit(name, revision)
    # Naming the commit keeps the files consistent, and spares a round trip for each cached one.
    source: dict[str, Any] = {"revision": commit, "trust_remote_code": trust_remote_code}
    try:
        config = transformers.AutoConfig.from_pretrained(name, **source)
        sees_images = _sees_images(config)
        processor = _load_processor(name, source) if sees_images else None
        tokenizer = getattr(processor, "tokenizer", None)
        if tokenizer is None:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
        model = _load_weights(name, config, source, device, torch_dtype, sees_images)
    except LoadError:
        raise
    except Exception as error:  # transformers and its backends raise a dozen unrelated types.
        raise LoadError(f"Cannot load {name}: {_explain(error)}") from error
    return describe(model, tokenizer, processor, name, commit)


def describe(
    model: Any, tokenizer: Any, processor: Any | None, name: str, revision: str | None = None
) -> LoadedModel:
    """Wrap a model that is already in memory."""
    config = model.config.get_text_config(decoder=True)
    limits = (getattr(config, field, None) for field in _CONTEXT_FIELDS)
    return LoadedModel(
        model=model.eval(),
        tokenizer=tokenizer,
        processor=processor,
        name=name,
        revision=revision,
        fingerprint=_fingerprint(name, revision),
        dtype=str(model.dtype).removeprefix("torch."),
        device=str(model.device),
        context_length=next((n for n in limits if n and n > 0), DEFAULT_CONTEXT_LENGTH),
        vocab_size=config.vocab_size,
        parameters=model.num_parameters(),
        eos_token_ids=_eos_token_ids(model.generation_config, config, tokenizer),
    )


def choose_device(device: str | None) -> str:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    usable = ["cuda", *gpus] if torch.cuda.is_available() else []
    usable += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if device is None or device == "auto":
        return usable[0]
    if device not in usable:
        raise LoadError(f"There is no device {device!r} here; use --device {' or '.join(usable)}.")
    return device


def choose_dtype(dtype: str | None, device: str) -> torch.dtype:
    if dtype in DTYPES:
        return DTYPES[dtype]
    if dtype not in (None, "auto"):
        raise LoadError(f"Unknown dtype {dtype!r}; use --dtype {', '.join(DTYPES)} or auto.")
    if device == "cpu":
        return torch.float32
    if device == "mps":
        return torch.bfloat16 if torch.backends.mps.is_macos_or_newer(14, 0) else torch.float16
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16


def _find_commit(name: str, revision: str | None) -> str:
    remedy = "Give a hub name such as HuggingFaceTB/SmolLM2-360M-Instruct, or a model's folder"
    try:
        config_file = cached_file(name, "config.json", revision=revision)
    except (OSError, ValueError) as error:
        raise LoadError(
            f"Cannot find the model {name}: {_first_line(error)}. {remedy}; "
            "a gated model needs `hf auth login` first."
        ) from error
    if config_file is None:
        raise LoadError(f"{name} has no config.json. {remedy}.")
    return Path(config_file).parent.name


def _sees_images(config: Any) -> bool:
    is_masked = any(name.endswith("ForMaskedLM") for name in config.architectures or ())
    if config.is_encoder_decoder or is_masked:
        raise LoadError(
            f"A {config.model_type} model does not predict the next token of its prompt; "
            "choose a decoder-only language model."
        )
    return type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING


def _load_processor(name: str, source: dict[str, Any]) -> Any | None:
    """Many processors need torchvision, which someone who asks only in text should not."""
    auto_class: Any = transformers.AutoProcessor
    try:
        processor = auto_class.from_pretrained(name, **source)
    except (ImportError, OSError, ValueError) as error:
        logger.warning("%s will take text only, not images: %s.", name, _first_line(error))
        return None
    return processor if hasattr(processor, "image_processor") else None


def _load_weights(
    name: str, config: Any, source: dict[str, Any], device: str, dtype: torch.dtype, vision: bool
) -> Any:
    auto_class: Any = (
        transformers.AutoModelForImageTextToText if vision else transformers.AutoModelForCausalLM
    )
    several_gpus = device == "cuda" and torch.cuda.device_count() > 1
    placement = {} if device == "cpu" else {"device_map": "auto" if several_gpus else device}
    model, report = auto_class.from_pretrained(
        name, config=config, dtype=dtype, output_loading_info=True, **placement, **source
    )
    # transformers fills gaps with random numbers, and the answers would look plausible.
    if missing := sorted(report["missing_keys"]):
        raise LoadError(
            f"{name} lacks {len(missing)} weights that {type(model).__name__} needs, such as "
            f"{missing[0]}; choose a complete language-model checkpoint."
        )
    return model


def _explain(error: Exception) -> str:
    if "trust_remote_code" in str(error):
        return "it runs code of its own. If you trust its authors, pass --trust-remote-code."
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return (
            "it does not fit in memory. Choose a smaller or quantized model, or another --device."
        )
    if isinstance(error, ImportError):
        return f"{_first_line(error)}. Install that package beside the server."
    return (
        f"{_first_line(error)}. Check that it is a complete transformers checkpoint; "
        "a new architecture may need `pip install -U transformers`."
    )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(". ")


def _fingerprint(name: str, commit: str | None) -> str:
    """A folder's weights are too big to read twice, so their size and date stand for them."""
    digest = hashlib.sha256((commit or "").encode())
    for file in [] if commit else sorted(Path(name).glob("*")):
        if file.suffix in _WEIGHT_SUFFIXES:
            status = file.stat()
            digest.update(f"{file.name} {status.st_size} {status.st_mtime_ns}".encode())
        elif file.suffix in _SETTING_SUFFIXES:
            digest.update(file.name.encode() + file.read_bytes())
    return digest.hexdigest()[:16]


def _eos_token_ids(*sources: Any) -> frozenset[int]:
    found: set[int] = set()
    for source in sources:
        ids = getattr(source, "eos_token_id", None)
        found.update([ids] if isinstance(ids, int) else ids or ())
    return frozenset(found)
