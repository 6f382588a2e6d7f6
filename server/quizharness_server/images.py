"""Data URIs to pixels, and pixels to prompts. No URL is ever fetched, and no file read."""

import asyncio
import base64
import hashlib
import io
import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from PIL import Image, ImageOps

from quizharness_server.chat import RenderedChat
from quizharness_server.encoding import Encoder
from quizharness_server.errors import BadField
from quizharness_server.jobs import Prompt
from quizharness_server.limits import Limits
from quizharness_server.wire.fields import ImageUrl

# Named, because some of Pillow's other readers start outside programs.
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP")
LOW_DETAIL_PIXELS = 512 * 512
# One image's tensors can take 100 MB, so few requests hold theirs at a time.
_REQUESTS_AT_ONCE = 4


def images_digest(images: Sequence[ImageUrl]) -> str:
    digest = hashlib.sha256()
    for image in images:
        digest.update(f"{image.detail} {len(image.url)} {image.url}".encode())
    return digest.hexdigest()


def _pixel_cap(images: Sequence[ImageUrl], limits: Limits) -> int:
    is_low = all(image.detail == "low" for image in images)
    return min(LOW_DETAIL_PIXELS, limits.max_pixels) if is_low else limits.max_pixels


def decode_image(place: str, source: ImageUrl, limits: Limits) -> Image.Image:
    header, _, payload = source.url.partition(",")
    if not (header.startswith("data:") and header.endswith(";base64")):
        raise BadField(
            place,
            "the server fetches no URLs; send the image as data:image/png;base64,...",
            "invalid_image",
        )
    too_large = BadField(
        place,
        f"an image has over {limits.max_source_pixels:,} pixels; scale it down.",
        "image_too_large",
    )
    try:
        image = Image.open(io.BytesIO(base64.b64decode(payload)), formats=FORMATS)
        if image.width * image.height > limits.max_source_pixels:
            raise too_large
        upright = ImageOps.exif_transpose(image)
        return _scaled_down(_on_white(upright), _pixel_cap([source], limits))
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise BadField(
            place, f"an image is damaged, or is none of {', '.join(FORMATS)}.", "invalid_image"
        ) from error


def _on_white(image: Image.Image) -> Image.Image:
    """Dropping transparency instead would turn a black line drawing into a black square."""
    if image.mode == "I;16":  # Pillow would clip these shades of grey, not scale them.
        image = image.point(lambda shade: shade / 256)
    if not image.has_transparency_data:
        return image.convert("RGB")
    page = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(page, image.convert("RGBA")).convert("RGB")


def _scaled_down(image: Image.Image, pixels: int) -> Image.Image:
    scale = math.sqrt(pixels / (image.width * image.height))
    if scale >= 1:
        return image
    width, height = (min(pixels, max(1, int(side * scale))) for side in image.size)
    return image.resize((width, height), Image.Resampling.LANCZOS)


class ImagePrompter:
    def __init__(self, processor: Any, encoder: Encoder, limits: Limits) -> None:
        self._processor = processor
        self._encoder = encoder
        self._limits = limits
        # One thread, as a processor changes its tokenizer's settings while it works.
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="images")
        self.turn = asyncio.Semaphore(_REQUESTS_AT_ONCE)

    async def prompts(
        self, chats: Mapping[str, RenderedChat], *, add_special_tokens: bool, max_tokens: int = 0
    ) -> list[Prompt]:
        """For chats that all hold the same images. Hold `turn` as long as the prompts live."""
        first_place, first = next(iter(chats.items()))
        if len(first.images) > self._limits.max_images:
            raise BadField(first_place, f"a prompt takes at most {self._limits.max_images} images.")
        run = asyncio.get_running_loop().run_in_executor
        images = [
            await run(self._worker, decode_image, first_place, source, self._limits)
            for source in first.images
        ]
        digest = await run(self._worker, images_digest, first.images)
        prompts = []
        vision: Mapping[str, Any] = {}
        for place, chat in chats.items():
            self._encoder.check_characters(place, len(chat.text))
            process = partial(self._process, place, chat, images, add_special_tokens, vision)
            ids, vision = await run(self._worker, process)
            self._encoder.check_prompt(place, ids, max_tokens)
            prompts.append(Prompt(ids, vision, digest))
        return prompts

    def _process(
        self,
        place: str,
        chat: RenderedChat,
        images: list[Image.Image],
        add_special_tokens: bool,
        earlier: Mapping[str, Any],
    ) -> tuple[list[int], dict[str, Any]]:
        is_opened = chat.text.startswith(self._encoder.decode(self._encoder.opening))
        try:
            inputs = self._processor(
                text=[chat.text],
                images=[images],
                add_special_tokens=add_special_tokens and not is_opened,
                return_tensors="pt",
                **self._tiling(_pixel_cap(chat.images, self._limits)),
            )
        except (ValueError, LookupError) as error:
            raise BadField(place, f"the model's processor refused it: {error}") from error
        ids = inputs.pop("input_ids")[0].tolist()
        inputs.pop("attention_mask", None)
        # Prompts with the same images share one copy of the pixels.
        return ids, {
            name: earlier[name] if _same(value, earlier.get(name)) else value
            for name, value in inputs.items()
        }

    def _tiling(self, pixels: int) -> dict[str, Any]:
        """Idefics3 and SmolVLM enlarge every image before tiling it, which would undo the cap."""
        settings = self._processor.image_processor
        if not (hasattr(settings, "do_image_splitting") and hasattr(settings, "max_image_size")):
            return {}
        return {"size": {"longest_edge": min(settings.size["longest_edge"], math.isqrt(pixels))}}


def _same(value: Any, other: Any) -> bool:
    return hasattr(value, "equal") and hasattr(other, "equal") and value.equal(other)
