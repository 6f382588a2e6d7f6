"""Loading and checking the images of a question."""

import base64
import hashlib
import io
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from quizharness.errors import InputError
from quizharness.quiz import limits
from quizharness.quiz.access import Reach
from quizharness.quiz.model import Image, Question
from quizharness.quiz.values import as_text, brief

MARK = re.compile(r"<image (\d{1,4})>")
# Chat APIs take the first four; the others are sent as PNG.
_SENT_AS = {"PNG": "png", "JPEG": "jpeg", "MPO": "jpeg", "GIF": "gif", "WEBP": "webp"}
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_TOO_LARGE = f"is over the limit of {limits.IMAGE_BYTES // limits.MB} MB. Save it smaller."
_TOO_MANY_PIXELS = f"is over the limit of {limits.IMAGE_PIXELS:,} pixels. Scale it down."


class _Unusable(Exception):
    pass


class ImageLoader:
    """Reads each image of one file once. Paths are relative to `folder`."""

    def __init__(self, folder: Path, reach: Reach) -> None:
        self.folder = folder
        self.reach = reach
        self.loaded: dict[str | bytes, Image] = {}
        self.total_bytes = 0

    def attach(self, question: Question, sources: Mapping[int, Any]) -> Question:
        """Give each mark its image, and mark each image that has none before the text."""
        texts = "\n".join([question.context, question.text, *(o.text for o in question.options)])
        if not sources and "<image " not in texts:
            return question
        marks = {int(mark) for mark in MARK.findall(texts)}
        unmarked = " ".join(f"<image {mark}>" for mark in sorted(sources) if mark not in marks)
        images = tuple(
            replace(self.load(sources[mark]), mark=mark)
            if mark in sources
            else Image(mark, problem=f"the file gives no image for <image {mark}>.")
            for mark in sorted(marks | sources.keys())
        )
        return replace(question, text=f"{unmarked}\n{question.text}".strip(), images=images)

    def load(self, source: Any) -> Image:
        if isinstance(source, dict):
            source = source.get("bytes") or source.get("path")
        if not isinstance(source, bytes):
            source = as_text(source)
        if source not in self.loaded:
            try:
                data, media_type = _checked(self.content(source))
                image = Image(0, hashlib.sha256(data).hexdigest(), media_type, data)
            except _Unusable as error:
                name = "an embedded image" if isinstance(source, bytes) else brief(source)
                image = Image(0, problem=f"{name} {error}")
            self.loaded[source] = image
            self.total_bytes += len(image.data)
            if self.total_bytes > limits.ALL_IMAGES_BYTES:
                raise InputError(
                    f"{self.folder}: the images add up to over "
                    f"{limits.ALL_IMAGES_BYTES // limits.MB} MB, which is the limit. Split it."
                )
        return self.loaded[source]

    def content(self, source: str | bytes) -> bytes:
        if isinstance(source, bytes):
            return source
        if source.startswith("data:"):
            try:
                return base64.b64decode(source.partition(",")[2])
            except ValueError:
                raise _Unusable("is not valid base64.") from None
        if "://" in source:
            raise _Unusable("is a URL, and none is fetched. Save the image beside the quiz.")
        path = self.reach.check(self.folder / source.replace("\\", "/"), source)
        try:
            if not path.is_file():
                raise _Unusable(f"is missing from {self.folder}.")
            if path.stat().st_size > limits.IMAGE_BYTES:
                raise _Unusable(_TOO_LARGE)
            return path.read_bytes()
        except OSError as error:
            raise _Unusable(f"cannot be read ({error.strerror}).") from None


def _checked(data: bytes) -> tuple[bytes, str]:
    import PIL.Image

    if len(data) > limits.IMAGE_BYTES:
        raise _Unusable(_TOO_LARGE)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(io.BytesIO(data), formats=_FORMATS) as image,
        ):
            if image.width * image.height > limits.IMAGE_PIXELS:
                raise PIL.Image.DecompressionBombError
            if image.format not in _SENT_AS:
                converted = io.BytesIO()
                image.convert("RGBA").save(converted, "PNG")
                return converted.getvalue(), "image/png"
            # A JPEG shows its damage just as well at an eighth of its size.
            image.draft(None, (1, 1))
            image.load()
            return data, f"image/{_SENT_AS[image.format]}"
    except PIL.Image.DecompressionBombError:
        raise _Unusable(_TOO_MANY_PIXELS) from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise _Unusable(f"is damaged, or is none of {', '.join(_FORMATS)}.") from None
