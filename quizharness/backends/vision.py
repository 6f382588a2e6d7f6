"""Finding out whether a model sees images, where its server does not say."""

import logging
import struct
import zlib
from dataclasses import replace

from quizharness.backends.faults import Fault, Refused
from quizharness.backends.probe import Findings, glance
from quizharness.errors import EndpointError
from quizharness.prompts.prompt import Prompt
from quizharness.quiz.model import Image

log = logging.getLogger("quizharness")


async def refuses_images(findings: Findings) -> str | None:
    """Why the model cannot see images, if it cannot."""
    route, counted = findings.route, findings.first.usage.prompt_tokens
    shown = Prompt(
        (replace(findings.asked.messages[0], images=(Image(1, "", "image/png", _grey_png(64)),)),)
    )
    try:
        output = await route.generate([shown], glance(route))
    except Refused as refusal:
        return str(refusal)
    except Fault as fault:
        raise EndpointError(f"The server keeps failing on a test image: {fault}") from None
    # Counts that follow the text alone are a server's habit, or a sign that it dropped the image.
    if findings.guard and output.usage.prompt_tokens == counted:
        log.warning("The server counts no tokens for an image. Check that it does not drop them.")
    return None


def _grey_png(side: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + b"\x80" * 3 * side) * side)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, pixels, b"IEND")))
