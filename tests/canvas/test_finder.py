"""Finding the painting, and leaving a reproduction whole."""

import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps
from skimage.draw import polygon2mask

from scmfa import Painting
from scmfa.canvas.crop import parse_crop
from scmfa.canvas.scenery import abstract_painting
from scmfa.canvas.simulate import CONDITIONS, simulate
from scmfa.dataset.decode import decode


@pytest.fixture(scope="module")
def works(paintings):
    return [decode(path, 300) for path in sorted(paintings.parent.glob("images/*.jpg"))]


def mask(corners):
    return polygon2mask((200, 200), 200 * np.array(corners)[:, ::-1])


def overlap(found, truth):
    return (mask(found) & mask(truth)).sum() / (mask(found) | mask(truth)).sum() if found else 0


@pytest.mark.parametrize("condition", ["wall", "close", "frame", "card", "chart"])
def test_the_canvas_is_found_in_simulated_photographs(works, condition):
    scenes = [simulate(work, condition, seed, 300) for seed, work in enumerate(works[::5])]
    assert np.mean([overlap(Painting(photograph).corners, truth) > 0.85 for photograph, truth in scenes]) >= 0.75


@pytest.mark.parametrize(
    "borders", [[], [(4, "#332211"), (18, "#b08d3c"), (4, "#5a4518")], [(30, "ivory"), (8, "black")]]
)
@pytest.mark.parametrize("ground", ["white", "#6d2f2f"])
def test_the_canvas_is_found_in_frames_that_the_simulator_did_not_draw(works, borders, ground):
    picture = work = Image.fromarray(works[20])
    for width, colour in borders:
        picture = ImageOps.expand(picture, width, colour)
    photograph, inset = Image.new("RGB", (640, 520), ground), sum(width for width, _ in borders)
    photograph.paste(picture, (150 - inset, 110 - inset))
    truth = parse_crop(np.array([150, 110, 150 + work.width, 110 + work.height]) / (640, 520, 640, 520))
    painting = Painting(photograph)
    assert overlap(painting.corners, truth) > 0.95
    assert painting.pixels(300).shape == pytest.approx(works[20].shape, abs=4)


def test_a_busy_painting_is_found_on_a_card_of_its_own_mean_colour():
    photograph = np.full((240, 300, 3), 128, np.uint8)
    photograph[40:200, 50:250] = np.random.default_rng(0).integers(0, 256, (80, 100, 3)).repeat(2, 0).repeat(2, 1)
    assert overlap(Painting(photograph).corners, parse_crop(np.array([1, 1, 5, 5]) / 6)) > 0.9


def test_reproductions_are_left_whole(works):
    assert not any(Painting(work).corners for work in works)
    assert sum(bool(Painting(abstract_painting(np.random.default_rng(-n % 2**20))).corners) for n in range(60)) <= 1


@pytest.mark.parametrize(
    ("ground", "squares"),
    [
        (
            "#e9b520",
            [((30, 45, 270, 285), "#e58a1f"), ((60, 90, 240, 270), "#c9501c"), ((90, 135, 210, 255), "#8c2a1a")],
        ),
        ("#ece8dc", [((42, 42, 258, 258), "#151515")]),
        ("#7a1c18", [((22, 20, 278, 150), "#2a1410"), ((22, 170, 278, 280), "#c4451c")]),
    ],
    ids=["Albers", "Malevich", "Rothko"],
)
@pytest.mark.parametrize("grain", [0, 5])
def test_a_painted_square_is_no_canvas(ground, squares, grain):
    picture = Image.new("RGB", (300, 300), ground)
    for box, colour in squares:
        ImageDraw.Draw(picture).rectangle(box, colour)
    noisy = np.array(picture) + np.random.default_rng(0).normal(0, grain, (300, 300, 1))
    assert Painting(noisy.clip(0, 255) / 255).corners is None


@given(st.integers(1, 400), st.integers(1, 400), st.integers(1, 12))
def test_any_picture_gives_a_valid_crop_or_none(width, height, cells):
    blocks = np.random.default_rng(width).integers(0, 256, (cells, cells, 3), np.uint8)
    painting = Painting(Image.fromarray(blocks).resize((width, height), Image.Resampling.NEAREST))
    assert max(painting.pixels(64).shape) == 64
    assert painting.corners is None or parse_crop(painting.corners) == painting.corners


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_simulation_follows_its_seed(works, condition):
    first, again, other = (simulate(works[0], condition, seed, 200)[0] for seed in (1, 1, 2))
    assert first.dtype == np.uint8 and np.array_equal(first, again) and not np.array_equal(first, other)


def test_the_simulators_corners_are_the_works(works):
    for seed in range(4):
        photograph, corners = simulate(works[0], "wall", seed, 400)
        seen, work = (
            Image.fromarray(each).convert("L").resize((24, 24))
            for each in (Painting(photograph, corners).pixels(100), works[0])
        )
        assert np.corrcoef(np.ravel(seen), np.ravel(work))[0, 1] > 0.9


def test_real_photographs_are_cropped_within_their_frames(shared_data):
    with (shared_data / "gallery" / "photos.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    right = 0
    for row in rows:
        if found := Painting(shared_data / "gallery" / row["photo"]).corners:
            crop, frame = mask(found), mask(json.loads(row["corners"]))
            right += (crop & frame).sum() >= max(0.95 * crop.sum(), 0.15 * frame.sum())
    assert right >= 0.85 * len(rows)
