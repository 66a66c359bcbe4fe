import csv
import io
from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageDraw

from scmfa import Collection
from scmfa.dataset.copies import HASH_SIZE, copies_of, copy_groups, perceptual_hash
from scmfa.dataset.decode import decode


def prints(images):
    return np.array([perceptual_hash(np.asarray(image.convert("RGB"))) for image in images])


def texture(rng, cells=20, size=300):
    coarse = rng.integers(0, 256, (cells, cells, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((size, size), Image.Resampling.BICUBIC)


def flat(rng):
    return [Image.new("RGB", (300, 300), colour) for colour in product((0, 110, 122, 255), repeat=3)]


def nested_squares(rng):
    works = [Image.new("RGB", (300, 300), (200, 150, 30)) for _ in range(12)]
    for step, work in enumerate(works):
        work.paste((220, 120, 40), (30, 45, 270, 285))
        work.paste((100 + 40 * (step % 4), 40 + 40 * (step // 4), 40), (90, 135, 210, 255))
    return works


def faint_drawings(rng):
    works = [Image.new("L", (300, 300), 245) for _ in range(20)]
    for work in works:
        ImageDraw.Draw(work).line(rng.integers(60, 240, 12).tolist(), 170)
    return works


def one_frame(rng):
    frame = texture(rng)
    works = [frame.copy() for _ in range(20)]
    for work in works:
        work.paste(texture(rng, 8, 120), (90, 90))
    return works


def fine_stripes(rng):
    y, x = np.indices((300, 300))
    return [Image.fromarray((along % 4 < 2).astype(np.uint8) * 255) for along in (x, y, x + y)]


def rich(rng):
    return [texture(rng) for _ in range(20)]


@pytest.mark.parametrize("series", [flat, nested_squares, faint_drawings, one_frame, fine_stripes, rich])
def test_copies_join_and_works_in_a_series_stay_apart(series):
    works, copies = series(np.random.default_rng(0)), []
    for work in works:
        stream = io.BytesIO()
        side = 600 if series is fine_stripes else 170
        work.resize((side, side), Image.Resampling.LANCZOS).save(stream, "JPEG", quality=60)
        copies.append(Image.open(stream).resize(work.size, Image.Resampling.LANCZOS))
    hashes, n = prints(works + copies), len(works)
    assert hashes.shape == (2 * n, HASH_SIZE) and hashes.dtype == np.uint8
    assert copy_groups(hashes).tolist() == 2 * list(range(n))
    assert all(copies_of(hashes[i], hashes).tolist() == [i, n + i] for i in range(n))


def test_a_second_photograph_of_a_detailed_work():
    work = texture(np.random.default_rng(0))
    assert copy_groups(prints([work, work.point(lambda tone: 20 + 0.8 * tone)])).tolist() == [0, 0]


def test_trees_find_what_exhaustive_search_finds():
    rng = np.random.default_rng(0)
    works = [np.asarray(texture(rng, 10, 28)) for _ in range(1500)]
    noisy = [
        (works[i] + rng.normal(0, 3, (28, 28, 3))).clip(0, 255).astype(np.uint8) for i in [*range(200), *[0] * 400]
    ]
    hashes = np.array([perceptual_hash(pixels) for pixels in works + noisy])
    assert copy_groups(hashes).tolist() == [copies_of(row, hashes[:1500])[0] for row in hashes]


def test_none_and_one():
    one = prints([Image.new("RGB", (1, 300))])
    assert copy_groups(one[:0]).size == copies_of(one[0], one[:0]).size == 0
    assert copy_groups(one).tolist() == [0]


def test_known_pairs_of_painting91(shared_data):
    with (shared_data / "painting91-duplicates.csv").open() as stream:
        pairs = [(row["file_a"], row["file_b"]) for row in csv.DictReader(stream)]
    collection = Collection.load(shared_data / "Paintings91")
    plain = [name for name in collection.names if any(key in name for key in ("ROTHKO", "MALEVICH", "MONDRIAN"))]
    names = sorted({*plain, *(name for pair in pairs for name in pair)})
    hashes = [perceptual_hash(decode(collection.paths[collection.names.index(name)], 300)) for name in names]
    group = dict(zip(names, copy_groups(np.array(hashes)), strict=True))
    assert all(group[first] == group[second] for first, second in pairs)
    assert len({group[name] for name in plain}) == len(plain)
