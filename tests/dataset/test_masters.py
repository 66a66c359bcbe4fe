"""Every way of storing a picture in TIFF or JPEG 2000 gives the pixels of its plain copy, or a skip with the cause."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from coloraide import Color
from PIL import Image, ImageOps

from scmfa.dataset import decode as decoder
from scmfa.dataset.decode import UnreadableImage, decode, decode_open

_coarse = np.random.default_rng(0).integers(0, 256, (4, 6, 3), dtype=np.uint8)
RGB = np.array(Image.fromarray(_coarse).resize((100, 70), Image.Resampling.BICUBIC))
GREY = RGB[..., 1]
EXTREMES = RGB.copy()
EXTREMES[:20, :20], EXTREMES[-20:, -20:] = 255, 0


@pytest.fixture(autouse=True)
def short_bands(monkeypatch):
    """Bands then begin and end inside strips and tiles, as they do in a large scan."""
    monkeypatch.setattr(decoder, "_BAND_PIXELS", 1000)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "master"


def error(path, plain):
    """The mean error in levels, at full size or reduced."""
    pairs = [(decode(path, size), decode_open(Image.fromarray(plain), size)) for size in (100, 11)]
    assert all(got.shape == expected.shape for got, expected in pairs)
    return max(np.abs(got.astype(int) - expected).mean() for got, expected in pairs)


def scaled(pixels, dtype, white):
    values = pixels / 255 * white
    return (values if np.dtype(dtype).kind == "f" else values.round()).astype(dtype)


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"bigtiff": True, "rowsperstrip": 7},
        {"tile": (32, 48)},
        {"compression": "lzw", "rowsperstrip": 9, "predictor": True},
        {"compression": "zlib", "tile": (16, 16), "predictor": True, "bigtiff": True},
    ],
)
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("u4", 2**32 - 1), ("f2", 1), ("f4", 1)])
def test_layouts(path, layout, byteorder, planar, dtype, white):
    samples = scaled(EXTREMES.transpose(2, 0, 1) if planar else EXTREMES, dtype, white)
    tifffile.imwrite(path, samples, photometric="rgb", planarconfig=2 if planar else 1, byteorder=byteorder, **layout)
    assert error(path, EXTREMES) == 0


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("plain", [RGB, GREY])
def test_packed_samples(path, bits, plain):
    digits = scaled(plain, "u2", 2**bits - 1)[..., None] >> np.arange(bits)[::-1] & 1
    strip = zlib_strip(np.packbits(digits.reshape(len(plain), -1), axis=1))
    tifffile.imwrite(path, strip, shape=plain.shape, dtype="u2", compression="zlib", rowsperstrip=len(plain))
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].tags["BitsPerSample"].overwrite((bits,) * file.pages[0].samplesperpixel)
    assert error(path, plain) == 0


def zlib_strip(samples):
    return iter([imagecodecs.zlib_encode(samples.tobytes())])


@pytest.mark.parametrize("compression", ["packbits", "zstd", "lzma", "jpeg", "webp", "jpeg2000", "jpegxl"])
def test_compressions(path, compression):
    tifffile.imwrite(path, RGB, compression=compression, tile=(64, 64))
    assert error(path, RGB) < (0.01 if compression in ("packbits", "zstd", "lzma") else 3)


@pytest.mark.parametrize("compression", ["raw", "group3", "group4", "tiff_ccitt"])
def test_1_bit(path, compression):
    Image.fromarray(GREY > 128).save(path, "TIFF", compression=compression)
    assert error(path, GREY > 128) == 0


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1), ("i2", 32767)])
def test_white_is_zero(path, dtype, white):
    tifffile.imwrite(path, scaled(255 - GREY, dtype, white), photometric="miniswhite")
    assert error(path, GREY) == 0


def test_white_is_zero_once_pillow_has_loaded_it(path):
    tifffile.imwrite(path, scaled(255 - GREY, "u2", 65535), photometric="miniswhite")
    with Image.open(path) as image:
        image.load()
        assert (decode_open(image, 100) == GREY[..., None]).all()


@pytest.mark.parametrize("white", [255, 65535])
def test_floats_on_an_integer_scale(path, white):
    tifffile.imwrite(path, scaled(RGB, "f4", white) + 0.25, photometric="rgb")
    assert error(path, RGB) == 0


def test_palette(path):
    image = Image.fromarray(RGB).quantize()
    image.save(path, "TIFF")
    assert error(path, np.asarray(image.convert("RGB"))) == 0


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("kind", ["unspecified", "unassalpha", "assocalpha"])
@pytest.mark.parametrize("photometric", ["minisblack", "rgb", "separated"])
def test_extra_samples(path, photometric, kind, planar):
    plain = GREY if photometric == "minisblack" else RGB
    colour = np.dstack([255 - RGB, 0 * GREY]) if photometric == "separated" else np.atleast_3d(plain)
    opacity = np.broadcast_to(np.linspace(0, 1, 100)[:, None], (70, 100, 1))
    stored = np.dstack([colour * opacity if kind == "assocalpha" else colour, 0 * GREY, 255 * opacity])
    samples = scaled(stored.transpose(2, 0, 1) if planar else stored, "u2", 65535)
    options = {"extrasamples": ["unspecified", kind], "planarconfig": 2 if planar else 1}
    tifffile.imwrite(path, samples, photometric=photometric, **options)
    on_white = np.rint(np.atleast_3d(plain) * opacity + 255 * (1 - opacity)).astype(np.uint8).squeeze()
    assert error(path, plain if kind == "unspecified" else on_white) < 0.5


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("compression", [None, "lzw"])
def test_ycbcr(path, compression, orientation):
    image = Image.fromarray(RGB)
    options = {"compression": compression, "subsampling": (1, 1), "extratags": [(274, "H", 1, orientation)]}
    tifffile.imwrite(path, np.asarray(image.convert("YCbCr")), photometric="ycbcr", **options)
    image.getexif()[274] = orientation
    assert error(path, np.asarray(ImageOps.exif_transpose(image))) < 1.5


def test_subsampled_ycbcr(path):
    ycc = np.asarray(Image.fromarray(RGB).convert("YCbCr"))
    blocks = ycc.reshape(35, 2, 50, 2, 3).transpose(0, 2, 1, 3, 4).reshape(35, 50, 4, 3)
    stored = np.dstack([blocks[..., 0], blocks[..., 1:].mean(axis=2).round()]).astype(np.uint8)
    options = {"photometric": "ycbcr", "subsampling": (1, 1), "compression": "zlib", "rowsperstrip": 70}
    tifffile.imwrite(path, zlib_strip(stored), shape=RGB.shape, dtype="u1", **options)
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].tags["YCbCrSubSampling"].overwrite((2, 2))
    assert error(path, RGB) < 4


@pytest.mark.parametrize("photometric", ["cielab", "icclab"])
@pytest.mark.parametrize("bits", [8, 16])
def test_lab(path, photometric, bits):
    lightness, a, b = Color("rgb(90 140 200)").convert("lab").coords()
    offset = 128 if photometric == "icclab" else 0
    values = [lightness / 100 * (2**bits - 1), (a + offset) * 2 ** (bits - 8), (b + offset) * 2 ** (bits - 8)]
    samples = np.full((70, 100, 3), np.rint(values).astype(int)).astype(f"u{bits // 8}")
    tifffile.imwrite(path, samples, photometric=photometric)
    assert error(path, np.full((70, 100, 3), (90, 140, 200), np.uint8)) < 1.5


@pytest.mark.parametrize("kind", ["marked", "unmarked", "fixed shape", "above its picture", "pyramid", "another work"])
def test_the_first_full_size_picture(path, kind):
    with tifffile.TiffWriter(path) as file:
        if kind == "marked":
            file.write(RGB[::2, ::2], subfiletype=1)
        elif kind in ("unmarked", "fixed shape"):
            file.write(RGB[::4, ::4] if kind == "unmarked" else RGB[:20, :20])
        elif kind == "above its picture":
            file.write(RGB[::4, ::4], subfiletype=1, subifds=1)
        file.write(RGB, subifds=1 if kind == "pyramid" else None)
        if kind == "pyramid":
            file.write(RGB[::2, ::2], subfiletype=1)
        elif kind == "another work":
            file.write(np.zeros((140, 200, 3), np.uint8))
    assert error(path, RGB) == 0


@pytest.mark.parametrize(
    ("samples", "options", "reason"),
    [
        (scaled(RGB, "f4", 6), {"photometric": "rgb"}, "HDR"),
        ((100 * (RGB / 255) ** 8).astype("f4"), {"photometric": "rgb"}, "HDR"),
        (scaled(GREY, "f4", 2) - 1, {}, "measured data"),
        (np.full((8, 8), np.nan, "f4"), {}, "number"),
        (GREY.astype("c8"), {}, "kind of samples"),
        (GREY, {"photometric": "cfa"}, "camera raw"),
        (np.dstack([RGB, GREY]), {"photometric": "separated", "extratags": [(332, "H", 1, 2)]}, "inks"),
    ],
)
def test_what_cannot_be_read_rightly_is_skipped_with_its_cause(path, samples, options, reason):
    tifffile.imwrite(path, samples, **options)
    with pytest.raises(UnreadableImage, match=reason):
        decode(path, 100)


@pytest.mark.parametrize("compression", [None, "lzw", "jpeg"])
def test_a_truncated_tiff_is_skipped_and_prints_nothing(path, compression, capfd):
    tifffile.imwrite(path, RGB, compression=compression)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(UnreadableImage, match="truncated"):
        decode(path, 100)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("photometric", ["rgb", "ycbcr"])
def test_a_damaged_strip_is_skipped(path, photometric):
    tifffile.imwrite(path, RGB, photometric=photometric, subsampling=(1, 1), compression="zlib")
    data = path.read_bytes()
    path.write_bytes(data[:1000] + bytes(200) + data[1200:])
    with pytest.raises(UnreadableImage, match="damaged"):
        decode(path, 100)


@pytest.mark.parametrize("container", ["jp2", "j2k"])
@pytest.mark.parametrize("plain", [EXTREMES, EXTREMES[..., 0]])
@pytest.mark.parametrize(("dtype", "bits"), [("u1", 8), ("u2", 10), ("u2", 12), ("u2", 16), ("i2", 12), ("i2", 16)])
def test_jpeg_2000_depths(path, container, plain, dtype, bits):
    samples = (scaled(plain, int, 2**bits - 1) - (2 ** (bits - 1) if dtype == "i2" else 0)).astype(dtype)
    spaces = imagecodecs.JPEG2K.CLRSPC
    space = spaces.SRGB if plain.ndim == 3 else spaces.GRAY  # some versions would declare signed colour as grey
    path.write_bytes(imagecodecs.jpeg2k_encode(samples, codecformat=container, colorspace=space, bitspersample=bits))
    assert error(path, plain) == 0
    with Image.open(io.BytesIO(path.read_bytes())) as image:
        assert (decode_open(image, 100) == decode(path, 100)).all()


@pytest.mark.parametrize("mode", ["RGBA", "LA", "CMYK", "YCbCr"])
def test_jpeg_2000_colour_spaces(path, mode):
    image = Image.fromarray(RGB).convert(mode)
    if mode.endswith("A"):
        image.putalpha(Image.fromarray(GREY))
    image.save(path, "JPEG2000", tile_size=(64, 64))
    assert error(path, decode_open(image, 100)) < 0.5


def test_jpeg_2000_channels_in_another_order(path):
    Image.fromarray(np.dstack([np.full_like(GREY, 255), RGB[..., ::-1]])).save(path, "JPEG2000")
    data = bytearray(path.read_bytes())
    struct.pack_into(">12H", data, data.index(b"cdef") + 6, 0, 1, 0, 1, 0, 3, 2, 0, 2, 3, 0, 1)
    path.write_bytes(data)
    assert error(path, RGB) == 0
