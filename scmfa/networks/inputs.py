"""What a tower takes: a picture at the network's size, or a text as rows of the token table."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.errors import UserError
from scmfa.networks.architecture import Architecture
from scmfa.networks.checkpoint import Checkpoint


def resized(rgb: np.ndarray, architecture: Architecture, resample: str) -> np.ndarray:
    """DINOv2 sees a picture at its own size and aspect, in whole patches. SigLIP sees the square that it learned on."""
    from PIL import Image

    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise UserError(f"A picture is {rgb.dtype} of shape {rgb.shape}. Give uint8 of shape (height, width, 3).")
    fitted = [max(2, round(side / architecture.patch)) * architecture.patch for side in rgb.shape[1::-1]]
    width, height = fitted if architecture.kind == "dinov2" else [architecture.side] * 2
    return np.asarray(Image.fromarray(rgb).resize((width, height), Image.Resampling[resample.upper()]))


def embedded_texts(checkpoint: Checkpoint, texts: Sequence[str]) -> list[np.ndarray]:
    """For each text, its tokens' rows of the table plus their positions (length, width)."""
    positions = checkpoint.tensor("text_model.embeddings.position_embedding.weight")
    ids = token_ids(checkpoint.file("tokenizer.model"), texts, len(positions))
    used, places = np.unique(ids, return_inverse=True)
    table = checkpoint.tensor("text_model.embeddings.token_embedding.weight", rows=used)
    return [table[row] + positions for row in places.reshape(ids.shape)]


def token_ids(path: Path, texts: Sequence[str], length: int) -> np.ndarray:
    """Tokens (n, length) as SigLIP 2 was trained on them: of lower case, cut to fit, ended, and padded."""
    tokenizer = _tokenizer(path)
    ids = np.full((len(texts), length), tokenizer.pad_id())
    for row, text in zip(ids, texts, strict=True):
        # A command line in another encoding leaves lone surrogates, which UTF-8 cannot hold.
        tokens = [*tokenizer.encode(text.lower().encode(errors="replace"))[: length - 1], tokenizer.eos_id()]
        row[: len(tokens)] = tokens
    return ids


@cache
def _tokenizer(path: Path) -> Any:
    """The publisher's tokenizer.json gives the same tokens, but takes twelve times as long to load."""
    from sentencepiece import SentencePieceProcessor

    try:
        tokenizer = SentencePieceProcessor(model_proto=path.read_bytes())
        tokenizer.encode("a")  # an empty file fails only here
    except (OSError, RuntimeError, ValueError) as error:
        raise UserError(f"{path} is cut short or damaged. Delete {path.resolve()}, and download it again.") from error
    return tokenizer
