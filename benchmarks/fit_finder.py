"""Fit the finder's network on simulated photographs of Painting-91's training works, and on the works alone.

    python benchmarks/fit_finder.py PAINTING91

It needs torch, takes about seven minutes on one core, and writes scmfa/canvas/judge.safetensors.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
from numpy.random import Generator

from scmfa.canvas.judge import PATH, POOLED, STRIDES, judge
from scmfa.canvas.outlines import outlines
from scmfa.canvas.rings import DEPTHS, Rings, cue_image
from scmfa.canvas.scenery import abstract_painting
from scmfa.canvas.simulate import exposed, simulate
from scmfa.dataset.collection import Collection
from scmfa.dataset.decode import decode_any

SIZE = 300
SCENES = {"wall": 0.6, "frame": 0.2, "card": 0.11, "chart": 0.09}
FINE, COARSE, BATCH, EPOCHS = 16, 48, 32, 12
HELD_OUT = 14  # one work in so many
# Training works that are themselves shown in a frame or on a dark card (model-labelled). They are left out.
FRAMED = """
ALBRECHT_DURER_31 ANDREA_MANTEGNA_19 ANDY_WARHOL_20 FRANCISCO_DE_ZURBARAN_11 GEORGIA_OKEEFE_49 HANS_MEMLING_4
HENRI_MATISSE_41 JASPER_JOHNS_13 JASPER_JOHNS_24 PAUL_KLEE_8 PAUL_KLEE_27 PAUL_KLEE_34 PAUL_KLEE_50 RENE_MAGRITTE_21
ROGER_VAN_DER_WEYDEN_16 SALVADOR_DALI_3"""
Example = tuple[np.ndarray, float, np.ndarray]  # cues, whether they hold a canvas (or NaN), and its depths (or NaN)


def varied(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    """Dim, soft, tinted or grey, as photographs and old reproductions are."""
    picture = pixels.astype(np.float32)
    if rng.random() < 0.4:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 1.1))
    if rng.random() < 0.35:
        warmth = np.exp(rng.uniform(0, 0.45) * np.array([0.1, -0.3, -1.2], np.float32))
        picture = (picture * np.float32(rng.uniform(0.4, 0.95)) + np.float32(rng.uniform(0, 22))) * warmth
    if rng.random() < 0.07:
        picture[:] = picture.mean(axis=2, keepdims=True)
    return (picture + 0.5).clip(0, 255).astype(np.uint8)


def examples(pixels: np.ndarray, corners: list[list[float]] | None) -> Iterator[Example]:
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab)
    for outline in outlines(lab):
        rings, present, depths = Rings(outline, lab.shape), 0.0, np.full(4, np.nan)
        if corners:
            ends = rings.depths(np.array(corners) * rings.extent)
            tilt, beyond = np.ptp(ends, axis=1), np.maximum(DEPTHS[0] - ends, ends - DEPTHS[-1]).max(axis=1)
            depths = np.where((tilt < 0.08) & (beyond < 0), ends.mean(axis=1), np.nan)
            present = (
                1.0 if np.isfinite(depths).all() else 0.0 if max(tilt.max() - 0.1, beyond.max()) > 0.04 else np.nan
            )
        yield rings.cues(cue_image(lab)).astype(np.float16), present, depths


def of_photograph(work: np.ndarray, seed: int, kind: str | None = None) -> Iterator[Example]:
    rng, margin = np.random.default_rng(seed), max(1, min(work.shape[:2]) // 30)  # many works have a thin border
    kind, work = kind or str(rng.choice(list(SCENES), p=list(SCENES.values()))), work[margin:-margin, margin:-margin]
    if kind == "wall" and rng.random() < 0.03:
        work = abstract_painting(rng)
    elif rng.random() < 0.25:  # darkened varnish
        work = cv2.convertScaleAbs(work, alpha=rng.uniform(0.25, 0.8), beta=rng.uniform(0, 25))
    photograph, corners = simulate(decode_any(work, 220), kind, seed, SIZE)
    return examples(varied(photograph, rng), corners)


def of_reproduction(work: np.ndarray, seed: int, altered: bool) -> Iterator[Example]:
    rng = np.random.default_rng(seed)
    if altered:
        work = decode_any(simulate(work, "detail", seed)[0], SIZE) if rng.random() < 0.4 else work
        work = varied(exposed(work.astype(np.float32), rng, 0.7) if rng.random() < 0.4 else work, rng)
    return examples(work, None)


def is_on_a_card(work: np.ndarray) -> bool:
    """Whether two sides or more have a blank white margin."""
    return sum(np.rot90(work, turn)[1:4].mean() > 244 for turn in range(4)) >= 2


def of_work(work: np.ndarray, number: int) -> Iterator[Example]:
    """Three photographs, and the work alone. One with outlines of its own is rare, so it is altered more often."""
    yield from of_photograph(work, number)
    yield from of_photograph(work, number + 10_000)
    yield from of_photograph(work, number + 20_000, "close" if number % 4 else "card")
    yield from (own := list(of_reproduction(work, number, altered=False)))
    for seed in range(number, 40_000 if own else 10_000, 10_000):
        yield from of_reproduction(work, seed, altered=True)
    for seed in (number, number + 10_000) if number % 5 == 0 else ():
        yield from of_reproduction(abstract_painting(np.random.default_rng(seed)), number, altered=number % 3 == 0)


def shapes(cues: int) -> dict[str, tuple[int, int]]:
    layers = {"fine": (3 * cues, FINE), "down": (POOLED * FINE, COARSE), "up": (COARSE, POOLED * FINE)}
    for number in range(len(STRIDES)):
        layers |= {
            f"near{number}": (3 * COARSE, COARSE),
            f"ring{number}": (COARSE, COARSE),
            f"side{number}": (COARSE, COARSE),
        }
    return layers | {
        "skip": (3 * FINE, FINE),
        "begins": (FINE, 1),
        "verdict": (2 * COARSE, COARSE),
        "present": (2 * COARSE, 1),
    }


def fit(cues: np.ndarray, present: np.ndarray, depths: np.ndarray, epochs: int) -> dict[str, np.ndarray]:
    import torch

    torch.manual_seed(0)
    weights = {}
    for name, shape in shapes(cues.shape[-1]).items():
        weights[name] = torch.randn(shape) / shape[0] ** 0.5 * (0.4 if name[-1].isdigit() else 1)
        if not name.startswith(("ring", "side", "skip", "begins")):
            weights[f"{name}.bias"] = torch.zeros(shape[1])
    optimiser = torch.optim.AdamW([each.requires_grad_() for each in weights.values()], weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, epochs * (len(cues) // BATCH), pct_start=0.1)
    near = np.nan_to_num(np.exp(-0.5 * ((depths[..., None] - DEPTHS) / (0.7 * (DEPTHS[1] - DEPTHS[0]))) ** 2))
    begins = torch.tensor(near / near.sum(axis=2, keepdims=True).clip(1e-9), dtype=torch.float32)
    inputs, known, truth = (
        torch.from_numpy(cues),
        torch.tensor(np.isfinite(present)),
        torch.tensor(present).float().nan_to_num(),
    )
    for epoch in range(epochs):
        losses = []
        for batch in torch.randperm(len(cues))[: len(cues) // BATCH * BATCH].view(-1, BATCH):
            # A change of each cue's level keeps the network from leaning on the simulator's exact ones.
            there, where = judge(
                inputs[batch].float() + 0.12 * torch.randn(BATCH, 1, 1, cues.shape[-1]), weights, torch
            )
            whether = torch.nn.functional.binary_cross_entropy_with_logits(there, truth[batch], known[batch].float())
            placed = -(begins[batch] * where.log_softmax(dim=2)).sum(dim=2).mean()
            optimiser.zero_grad()
            (2 * whether + placed).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 2)
            optimiser.step()
            schedule.step()
            losses.append((whether.item(), placed.item()))
        print(f"epoch {epoch + 1}: losses {np.mean(losses, axis=0).round(3)}", file=sys.stderr)
    return {name: each.detach().numpy().astype(np.float16) for name, each in weights.items()}


def main(folder: Path) -> None:
    collection, parts = Collection.load(folder), ([], [])
    for number, path in enumerate(collection.paths[row] for row in collection.training):
        if path.stem not in FRAMED.split() and not is_on_a_card(work := decode_any(path, SIZE)):
            parts[number % HELD_OUT == 0].extend(of_work(work, number))
    training, (cues, present, _) = ([np.array(column) for column in zip(*part, strict=True)] for part in parts)
    weights = fit(*training, EPOCHS)
    safetensors.numpy.save_file(weights, PATH)
    accepted = judge(cues.astype(np.float32), weights)[0] > 0
    true, false = (accepted[present == truth].mean() for truth in (1, 0))
    print(f"Of the held-out outlines, {true:.1%} of the true ones pass, and {false:.1%} of the others.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
