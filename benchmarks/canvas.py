"""How well the painting is found: in real photographs, in simulated ones, and where there is nothing to find."""

import argparse
import csv
import io
import json
import time
from pathlib import Path

import cv2
import numpy as np
from harness import publish, table
from PIL import Image

from scmfa import Collection, Painting
from scmfa.canvas.finder import FINDER_SIZE, find_canvas
from scmfa.canvas.scenery import abstract_painting
from scmfa.canvas.simulate import simulate
from scmfa.dataset.decode import decode

SIMULATED, SEED = 150, 100_000  # fit_finder.py's seeds are all smaller

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("painting91", type=Path)
parser.add_argument("gallery", type=Path, help="real photographs, with the corners of their frames in photos.csv")
parser.add_argument("others", type=Path, nargs="*", help="more collections of reproductions")
arguments = parser.parse_args()
cv2.setNumThreads(1)
collection = Collection.load(arguments.painting91)
tests = [path for path, part in zip(collection.paths, collection.split, strict=True) if part == "test"]


def area(corners):
    return cv2.contourArea(np.float32(corners))


def shared(first, second):
    # OpenCV's clipping needs sides of many units, and edges that do not coincide.
    return cv2.intersectConvexConvex(np.float32(first) * 1000, np.float32(second) * 1000.01 - 0.005)[0] / 1e6


def real(name, rows):
    found = [(Painting(arguments.gallery / row["photo"]).corners, json.loads(row["corners"])) for row in rows]
    within = [(crop, frame) for crop, frame in found if crop and shared(crop, frame) >= 0.95 * area(crop)]
    central = [
        area(crop) / area(frame)
        for crop, frame in within
        if cv2.pointPolygonTest(np.float32(crop), np.mean(frame, axis=0).tolist(), False) > 0
    ]
    counts = (
        sum(bool(crop) for crop, _ in found),
        sum(share >= 0.15 for share in central),
        sum(s >= 0.5 for s in central),
    )
    return [name, len(rows), *(f"{count} ({count / len(rows):.0%})" for count in counts)]


def simulated(condition):
    overlaps = []
    for seed, path in enumerate(tests[:: len(tests) // SIMULATED][:SIMULATED], SEED):
        photograph, truth = simulate(decode(path, 300), condition, seed, 450)
        if crop := Painting(photograph).corners:
            overlaps.append(shared(crop, truth) / (area(crop) + area(truth) - shared(crop, truth)))
    shares = len(overlaps), np.sum(np.array(overlaps) >= 0.8), np.sum(np.array(overlaps) >= 0.9)
    return [f"`{condition}`", *(f"{count / SIMULATED:.0%}" for count in shares), float(np.median(overlaps))]


def clean(name, pictures):
    kept, seconds = [], 0.0
    for pixels in pictures:
        started = time.process_time()
        crop = find_canvas(pixels)
        seconds += time.process_time() - started
        kept.append(area(crop) if crop else 1)
    counts = (np.sum(np.array(kept) < share) for share in (1, 0.5))
    return [name, len(kept), *(f"{n} ({n / len(kept):.1%})" for n in counts), f"{1000 * seconds / len(kept):.1f} ms"]


def large_photograph():
    """Seconds to read a 12-megapixel JPEG whole, and to find and straighten its painting."""
    photograph = Image.open(arguments.gallery / photographs[0]["photo"]).convert("RGB").resize((3000, 4000))
    grain = np.random.default_rng(0).integers(0, 8, (4000, 3000, 1), np.uint8)
    Image.fromarray(np.minimum(photograph, 247) + grain).save(stream := io.BytesIO(), "JPEG", quality=92)

    def seconds(crop):
        started = time.process_time()
        Painting(stream.getvalue(), crop).pixels(300)
        return time.process_time() - started

    whole, found = (min(seconds(crop) for _ in range(3)) for crop in ("none", "auto"))
    return (
        f"A 12-megapixel JPEG of {stream.tell() / 1e6:.1f} MB takes {found:.2f} s to read, crop and straighten, "
        f"and {whole:.2f} s to read whole."
    )


with (arguments.gallery / "photos.csv").open(encoding="utf-8") as file:
    photographs = list(csv.DictReader(file))
sets = {"Painting-91, test split": tests} | {folder.name: sorted(folder.rglob("*.jpg")) for folder in arguments.others}
reproductions = [clean(name, (decode(path, FINDER_SIZE) for path in paths)) for name, paths in sets.items()]
abstractions = (abstract_painting(np.random.default_rng(SEED + n)) for n in range(400))
halves = {"Looked at while designing": photographs[::2], "Held out": photographs[1::2], "All": photographs}
publish(
    "canvas",
    "Finding the painting",
    "canvas.py PAINTING91 GALLERY DATED MOVEMENTS",
    "## Real photographs",
    "Paintings on the walls of two galleries, from the Master in Computer Vision of the Universitat Autònoma de "
    "Barcelona and the Galleria Estense videos of the University of Modena. Only the outer frames are marked. A crop "
    "is right if 95% of it lies within the frame, it holds the frame's centre, and it covers at least 15% of the "
    "frame, as a canvas in a wide mat does. The last column asks for half of the frame. The finder was fitted on none "
    "of them.",
    table(
        ["Photographs", "Number", "Cropped", "Right", "And half of the frame"], [real(*each) for each in halves.items()]
    ),
    "## Simulated photographs",
    f"{SIMULATED} of Painting-91's test works in each [condition](../docs/photographs.md#simulated-photographs), "
    "by the simulator that the finder was fitted with. Overlap is intersection over union with the true canvas.",
    table(
        ["Condition", "Cropped", "Overlap of 0.8", "Overlap of 0.9", "Median overlap of a crop"],
        map(simulated, ("wall", "close", "frame", "card", "chart")),
    ),
    "## Reproductions",
    "Every crop is counted, though most are of images that do have a white card or a frame. The rule that doubts a "
    "small canvas in busy surroundings was set after looking at the crops of Painting-91's test split and of half of "
    "`dated`, so those rows are not wholly held out. Time is the finder's own, on one core.",
    table(
        ["Images", "Number", "Cropped", "To under half", "Time an image"],
        [*reproductions, clean("Generated nested squares, colour fields and grids", abstractions)],
    ),
    large_photograph(),
)
