"""The images that the Messages API refuses, and what it charges for the others."""

import base64
import json
import math
from io import BytesIO

from PIL import Image

from tests.fakes.claude.request import Refused, require

MEDIA_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp")
MOST_BYTES = 5 * 1024 * 1024  # Of the base64 text.
PATCH = 28


def opened(source):
    try:
        return Image.open(BytesIO(base64.b64decode(source["data"], validate=True)))
    except (ValueError, OSError):
        raise Refused("Could not process image") from None


def check(sources):
    require(len(sources) <= 100, "A request may have at most 100 images")
    longest = 2000 if len(sources) > 20 else 8000
    for source in sources:
        require(source.keys() == {"type", "media_type", "data"} and source["type"] == "base64", "image.source: invalid")
        require(source["media_type"] in MEDIA_TYPES, f"image.source.media_type: Input should be one of {MEDIA_TYPES}")
        require(len(source["data"]) <= MOST_BYTES, "image exceeds 5 MB maximum")
        image = opened(source)
        require(image.get_format_mimetype() == source["media_type"], "Image does not match the provided media type")
        require(max(image.size) <= longest, f"image dimensions exceed max allowed size: {longest} pixels")


def tokens(sources):
    return sum(math.prod(math.ceil(side / PATCH) for side in opened(source).size) for source in sources)


def without_data(body):
    """An image is not charged by the length of its base64 text."""
    return json.loads(json.dumps(body), object_hook=lambda each: {} if each.get("type") == "base64" else each)
