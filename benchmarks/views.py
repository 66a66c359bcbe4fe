"""Degraded views of a painting, from which degradations.py learns. They share no code with the tests' simulator."""

import io

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter, ImageOps

RESAMPLINGS = (Image.Resampling.LANCZOS, Image.Resampling.BICUBIC, Image.Resampling.BILINEAR)


def view(pixels: np.ndarray, number: int) -> np.ndarray:
    """View `number` of a picture, uint8 (h, w, 3), at the same size. The kinds of damage take turns."""
    image, rng = Image.fromarray(pixels), np.random.default_rng(number)
    for damage in KINDS[number % len(KINDS)]:
        image = damage(image, rng)
    return np.array(ImageOps.contain(image, (max(pixels.shape),) * 2, Image.Resampling.LANCZOS))


def web_copy(image: Image.Image, rng: Generator) -> Image.Image:
    side = round(max(image.size) * rng.uniform(0.5, 0.85))
    return _jpeg(ImageOps.contain(image, (side, side), RESAMPLINGS[rng.integers(3)]), rng.uniform(40, 92))


def blurred(image: Image.Image, rng: Generator) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1.3)))


def grey_print(image: Image.Image, rng: Generator) -> Image.Image:
    """Some are toned sepia, and some grainy."""
    tones = np.asarray(image) @ rng.dirichlet((6, 12, 3)) / 255
    tones = np.interp(tones ** np.exp(rng.uniform(-0.25, 0.25)), (0, 1), (rng.uniform(0, 0.1), rng.uniform(0.88, 1)))
    tones += rng.normal(0, max(rng.uniform(-0.01, 0.015), 0), tones.shape)
    return _image(tones[..., None] * (1 + max(rng.uniform(-1.5, 1), 0) * np.array([0.08, 0, -0.15])))


def relit(image: Image.Image, rng: Generator) -> Image.Image:
    """Another lamp, exposure and camera."""
    colours = np.asarray(image) / 255
    grey = colours.mean(axis=2, keepdims=True)
    colours = (grey + (colours - grey) * np.exp(rng.uniform(-0.3, 0.3))).clip(0, 1) ** np.exp(rng.uniform(-0.25, 0.25))
    down, across = (np.linspace(-1, 1, length) * rng.uniform(-0.1, 0.1) for length in grey.shape[:2])
    lamp = np.exp(rng.normal(0, 0.04, 3) + rng.normal(0.03, 0.1) * np.array([0.8, 0, -1.2]) + rng.normal(-0.03, 0.08))
    colours *= lamp * (1 + down[:, None] + across)[..., None]
    return _jpeg(_image(colours + rng.normal(0, rng.uniform(0, 0.015), colours.shape)), rng.uniform(75, 96))


def recut(image: Image.Image, rng: Generator) -> Image.Image:
    """Straightened and cut by a hand that errs: a little is lost, or a sliver of the surround is kept."""
    corners = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
    inwards = (1 - 2 * corners) * rng.uniform(-0.03, 0.07) + rng.normal(0, 0.012, (4, 2))
    surround = tuple((rng.uniform(0, 255) * rng.uniform((0.9, 0.75, 0.5), 1)).astype(int))
    size = tuple(np.rint(image.size * np.exp(rng.uniform(-0.1, 0.1) * np.array([1, -1]))).astype(int))
    quad = ((corners + inwards) * image.size).ravel().tolist()
    return image.transform(size, Image.Transform.QUAD, quad, RESAMPLINGS[rng.integers(1, 3)], fillcolor=surround)


def _image(colours: np.ndarray) -> Image.Image:
    return Image.fromarray(np.rint(255 * colours.clip(0, 1)).astype(np.uint8))


def _jpeg(image: Image.Image, quality: float) -> Image.Image:
    image.save(stream := io.BytesIO(), "JPEG", quality=int(quality))
    return Image.open(stream).convert("RGB")


KINDS = (
    [web_copy],
    [grey_print],
    [recut, relit],
    [web_copy],
    [blurred, relit],
    [relit],
    [grey_print, web_copy],
    [recut, relit, web_copy],
)
