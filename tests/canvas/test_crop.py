"""Giving a crop, and straightening it."""

import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from scipy.spatial.transform import Rotation
from skimage.transform import ProjectiveTransform, warp

from scmfa import Painting, UserError
from scmfa.canvas.crop import parse_crop
from scmfa.canvas.perspective import SQUARE, homography, projected, true_shape
from scmfa.canvas.rings import Rings
from scmfa.dataset.decode import UnreadableImage, decode
from scmfa.dataset.digests import file_digest

BOX = [[0.1, 0.2], [0.9, 0.2], [0.9, 0.8], [0.1, 0.8]]
quadrilaterals = st.integers(0, 10**6).map(
    lambda n: 0.2 + 0.6 * SQUARE + np.random.default_rng(n).uniform(-0.1, 0.1, (4, 2))
)


def blotches(width, height):
    coarse = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)


def gap(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second)).mean()


@pytest.mark.parametrize(
    "crop", ["0.1,0.2,0.9,0.8", " .1, .2,.9,.2,.9,.8,.1,.8", (0.1, 0.2, 0.9, 0.8), BOX, np.array(BOX)]
)
def test_every_way_to_give_a_box(crop):
    assert parse_crop(crop) == BOX


@pytest.mark.parametrize(
    "crop",
    [
        "",
        "all",
        "0,0,1",
        "10,20,300,400",
        "nan,0,1,1",
        "0.9,0.8,0.1,0.2",
        "0.5,0,0.5,1",
        BOX[::-1],
        [BOX[0]] * 4,
        None,
        3,
    ],
)
def test_a_bad_crop_is_refused(crop):
    with pytest.raises(UserError, match="A crop"):
        parse_crop(crop)


@given(quadrilaterals)
def test_the_homography_is_opencvs(corners):
    expected = cv2.getPerspectiveTransform(np.float32(SQUARE), np.float32(corners))
    np.testing.assert_allclose(homography(corners), expected, atol=1e-5)


@given(st.floats(0.4, 2.5), st.floats(-0.6, 0.6), st.floats(-0.6, 0.6))
def test_proportions_are_recovered_from_a_cameras_view(ratio, pitch, yaw):
    flat = np.column_stack([(SQUARE - 0.5) * (ratio, 1), np.zeros(4)])
    points = Rotation.from_euler("xy", [pitch, yaw]).apply(flat) + np.array([0.2, -0.1, 4])
    corners = 0.9 * 800 * points[:, :2] / points[:, 2:] / (800, 600) + 0.5
    width, height = true_shape(corners, (600, 800))
    assert width / height == pytest.approx(ratio)


@given(quadrilaterals, st.lists(st.floats(-0.2, 0.3), min_size=4, max_size=4))
def test_a_rings_depths_and_corners_undo_each_other(outline, depths):
    rings = Rings(300 * outline, (300, 300))
    np.testing.assert_allclose(rings.depths(rings.corners(np.array(depths))), np.c_[depths, depths], atol=1e-9)


@given(quadrilaterals)
def test_straightening_agrees_with_scikit_image(corners):
    image = np.array(blotches(240, 180))
    found = Painting(image, corners).pixels(60)
    matrix = homography(corners * (240, 180)) @ np.diag([1 / found.shape[1], 1 / found.shape[0], 1])
    centred = ProjectiveTransform(matrix)
    expected = warp(image, lambda xy: centred(xy + 0.5) - 0.5, output_shape=found.shape[:2], preserve_range=True)
    assert max(found.shape) == 60 and gap(found, expected) < 1.5
    np.testing.assert_allclose(projected(matrix, SQUARE * found.shape[1::-1]), corners * (240, 180))


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
def test_a_small_crop_of_a_large_image_keeps_its_detail(tmp_path, suffix):
    detail = np.random.default_rng(0).integers(0, 256, (40, 50), np.uint8)
    large = Image.new("L", (2000, 1600), 128)
    large.paste(Image.fromarray(detail).resize((400, 320), Image.Resampling.BICUBIC), (800, 480))
    large.save(path := tmp_path / f"large.{suffix}")
    expected = large.crop((800, 480, 1200, 800)).resize((100, 80), Image.Resampling.LANCZOS)
    assert gap(Painting(path, "0.4,0.3,0.6,0.5").pixels(100)[..., 0], expected) < 4


def test_corners_are_of_the_upright_image_and_may_turn_it(tmp_path):
    upright, exif = blotches(200, 100), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(path := tmp_path / "a.png", exif=exif)
    assert gap(Painting(path, "0,0,0.5,1").pixels(100), upright.crop((0, 0, 100, 100))) < 0.1
    turned = Painting(path, np.roll(SQUARE, 1, axis=0)).pixels(200)
    assert gap(turned, upright.transpose(Image.Transpose.ROTATE_270)) < 0.1


@pytest.mark.parametrize("suffix", ["jpg", "tif", "jp2"])
@pytest.mark.parametrize("crop", ["auto", "none", "0,0,1,1"])
def test_bytes_without_a_crop_are_the_decoded_file(tmp_path, suffix, crop):
    blotches(120, 90).save(path := tmp_path / f"a.{suffix}")
    painting = Painting(path.read_bytes(), crop)
    assert painting.corners is None and gap(painting.pixels(64), decode(path, 64)) == 0
    assert painting.digest == Painting(path).digest == file_digest(path)


@pytest.mark.parametrize(("length", "reason"), [(0, "empty"), (3, "not an image"), (700, "truncated")])
def test_bad_bytes_are_named(length, reason):
    blotches(120, 90).save(stream := io.BytesIO(), "JPEG")
    with pytest.raises(UnreadableImage, match=f"upload.jpg: .*{reason}"):
        Painting(stream.getvalue()[:length], name="upload.jpg").pixels(64)
