"""Any image that scmfa reads as one that any browser shows. None of the file's metadata goes with it."""

import base64
import io
from pathlib import Path

import numpy as np
from PIL import Image

from scmfa.dataset.decode import decode


def reduced(image: Path | bytes, side: int, name: str = "") -> np.ndarray:
    """Upright sRGB pixels with a long side of at least `side`, or else all that the file has."""
    return decode(image, side, name, exact=False)


def jpeg(pixels: np.ndarray, side: int) -> bytes:
    """With a long side of at most `side`."""
    picture, content = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    picture.save(content, "JPEG", quality=88)
    return content.getvalue()


def data_url(pixels: np.ndarray, side: int) -> str:
    """That JPEG, for a page that holds its own pictures."""
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(pixels, side)).decode()}"
