import io
import pickle
import struct
import subprocess
import sys

import imagecodecs
import numpy as np
import pytest
import tifffile
from coloraide import Color
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from scmfa.dataset.decode import UnreadableImage, decode, decode_open


@pytest.fixture(scope="module")
def picture():
    """Smooth, and unlike itself under every flip."""
    coarse = np.random.default_rng(0).integers(40, 216, (4, 6, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((96, 64), Image.Resampling.BICUBIC)


def gap(first, second):
    assert np.shape(first) == np.shape(second)
    return np.abs(np.asarray(first, dtype=float) - np.asarray(second)).mean()


def saved(image, path, **options):
    if path.suffix == ".heic":
        pytest.importorskip("pillow_heif").register_heif_opener()
    image.save(path, **options)
    return path


def icc_profile(space, tags):
    """A version 2 display profile that holds these tags."""
    tags = {b"wtpt": xyz_tag((0.9642, 1, 0.8249)), **tags}
    start, table, body = 132 + 12 * len(tags), b"", b""
    for name, data in tags.items():
        table += struct.pack(">4sII", name, start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    kind = b"prtr" if space == b"CMYK" else b"mntr"
    header = struct.pack(">I4xI4s4s4s12x4s28x", start + len(body), 0x02100000, kind, space, b"XYZ ", b"acsp")
    return (header + tags[b"wtpt"][8:]).ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + body


def xyz_tag(xyz):
    return struct.pack(">4s4x3i", b"XYZ ", *(round(value * 65536) for value in xyz))


def curve_tag(values):
    return struct.pack(f">4s4xI{len(values)}H", b"curv", len(values), *(round(value * 65535) for value in values))


def rgb_profile(space):
    curve = curve_tag([Color(space, [tone] * 3).convert("xyz-d50")[1] for tone in np.linspace(0, 1, 256)])
    tags = {}
    for letter, primary in zip((b"r", b"g", b"b"), np.eye(3), strict=True):
        tags[letter + b"XYZ"] = xyz_tag(Color(space, list(primary)).convert("xyz-d50").coords())
        tags[letter + b"TRC"] = curve
    return icc_profile(b"RGB ", tags)


def test_working_size_passes_through_untouched(picture, tmp_path):
    path = saved(picture, tmp_path / "a.jpg", icc_profile=rgb_profile("srgb"))
    pixels = decode(path, 96)
    assert pixels.dtype == np.uint8 and pixels.flags.writeable
    with Image.open(path) as stored:
        assert gap(pixels, stored) == 0


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "heic", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(picture, tmp_path, suffix, orientation):
    stored = picture.copy()
    stored.getexif()[0x0112] = orientation
    path = saved(picture, tmp_path / f"a.{suffix}", exif=stored.getexif().tobytes())
    assert gap(decode(path, 96), ImageOps.exif_transpose(stored)) < 5


@pytest.mark.parametrize("space", ["a98-rgb", "display-p3"])
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "heic"])
def test_rgb_profiles(tmp_path, space, suffix):
    expected = np.array([200, 60, 40])
    stored = tuple(round(255 * value) for value in Color("srgb", list(expected / 255)).convert(space).coords())
    path = saved(Image.new("RGB", (32, 32), stored), tmp_path / f"a.{suffix}", icc_profile=rgb_profile(space))
    assert gap(decode(path, 16)[8, 8], expected) < 2 < gap(stored, expected)


@pytest.mark.parametrize("mode", ["L", "LA"])
def test_grey_profile(tmp_path, mode):
    linear = icc_profile(b"GRAY", {b"kTRC": curve_tag([0, 1])})
    path = saved(Image.new("L", (8, 8), 128).convert(mode), tmp_path / "a.png", icc_profile=linear)
    assert gap(decode(path, 8)[0, 0], [188] * 3) <= 1


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_cmyk_with_and_without_a_profile(picture, tmp_path, suffix):
    assert gap(decode(saved(picture.convert("CMYK"), tmp_path / f"a.{suffix}"), 96), picture) < 3
    # A press whose cyan prints a colour that no formula would give, and whose magenta and yellow print nothing.
    paper, black, cyan = (Color(name).convert("xyz-d50").coords() for name in ("white", "black", "rgb(40 150 90)"))
    grid = [round(32768 * value) for corner in [paper, black] * 4 + [cyan, black] * 4 for value in corner]
    identity = (65536 * np.eye(3, dtype=int)).ravel()
    table = struct.pack(">4s4x4B9i2H62H", b"mft2", 4, 3, 2, 0, *identity, 2, 2, *[0, 65535] * 4, *grid, *[0, 65535] * 3)
    ink = Image.new("CMYK", (16, 16), (255, 0, 0, 0))
    path = saved(ink, tmp_path / f"b.{suffix}", icc_profile=icc_profile(b"CMYK", {b"A2B0": table}))
    assert gap(decode(path, 16)[0, 0], [40, 150, 90]) < 3


@pytest.mark.parametrize("size", [96, 12])
def test_lab(picture, tmp_path, size):
    lab = ImageCms.profileToProfile(picture, *map(ImageCms.createProfile, ("sRGB", "LAB")), outputMode="LAB")
    assert gap(decode(saved(lab, tmp_path / "a.tif"), size), decode(saved(picture, tmp_path / "a.png"), size)) < 2


def with_colour_box(jp2, content):
    """A JP2 file with this in place of its enumerated colour space."""
    header, colour = jp2.index(b"jp2h") - 4, jp2.index(b"colr") - 4
    box = struct.pack(">I4s", 8 + len(content), b"colr") + content
    length = struct.pack(">I", int.from_bytes(jp2[header : header + 4]) + len(box) - 15)
    return jp2[:header] + length + jp2[header + 4 : colour] + box + jp2[colour + 15 :]


def flat(colour, space, white):
    values = [round(white * value) for value in Color("srgb", [tone / 255 for tone in colour]).convert(space).coords()]
    return np.full((32, 32, 3), values, np.uint8 if white == 255 else np.uint16)


@pytest.mark.parametrize("white", [255, 65535])
@pytest.mark.parametrize("method", [1, 2, 3])
def test_jpeg_2000_profiles(tmp_path, method, white):
    space = (21).to_bytes(4) if method == 1 else rgb_profile("prophoto-rgb")
    plain = imagecodecs.jpeg2k_encode(flat([200, 60, 40], "prophoto-rgb", white), codecformat="jp2")
    (tmp_path / "a.jpf").write_bytes(with_colour_box(plain, bytes([method, 0, 0]) + space))
    assert gap(decode(tmp_path / "a.jpf", 16)[8, 8], [200, 60, 40]) < 1.5


def test_jpeg_2000_in_an_unknown_colour_space_is_skipped(picture, tmp_path):
    path = saved(picture, tmp_path / "a.jp2")
    path.write_bytes(with_colour_box(path.read_bytes(), b"\1\0\0" + (14).to_bytes(4)))  # Lab
    with pytest.raises(UnreadableImage, match="colour space"):
        decode(path, 96)


@pytest.mark.parametrize(("dtype", "white"), [("u2", 65535), ("f4", 1)])
@pytest.mark.parametrize("grey", [False, True])
def test_linear_light_keeps_its_shadows(tmp_path, dtype, white, grey):
    light = np.array([[Color("srgb", [tone / 255] * 3).convert("srgb-linear").coords() for tone in range(256)]])
    profile = icc_profile(b"GRAY", {b"kTRC": curve_tag([0, 1])}) if grey else rgb_profile("srgb-linear")
    samples = ((light[..., 0] if grey else light) * white).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="minisblack" if grey else "rgb", iccprofile=profile)
    assert np.abs(decode(tmp_path / "a.tif", 256)[0] - np.arange(256)[:, None]).max() <= 1


def with_colour_codes(pixels, path, primaries, curve):
    image = Image.fromarray(pixels)
    if path.suffix == ".heic":
        return saved(image, path, quality=95, color_primaries=primaries, transfer_characteristics=curve)
    if path.suffix == ".png":
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"cICP", bytes([primaries, curve, 0, 1]))
        return saved(image, path, pnginfo=chunks)
    data = bytearray(saved(image, path, quality=95).read_bytes())
    struct.pack_into(">HH", data, data.index(b"nclx") + 4, primaries, curve)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("suffix", ["heic", "avif", "png"])
@pytest.mark.parametrize(
    ("space", "primaries", "curve"), [("srgb", 1, 13), ("display-p3", 12, 13), ("rec2020-linear", 9, 8)]
)
def test_colour_spaces_declared_by_number(tmp_path, suffix, space, primaries, curve):
    path = with_colour_codes(flat([200, 120, 90], space, 255), tmp_path / f"a.{suffix}", primaries, curve)
    assert gap(decode(path, 16)[8, 8], [200, 120, 90]) < 2
    with Image.open(path) as image:
        assert gap(decode_open(image, 16), decode(path, 16)) == 0


@pytest.mark.parametrize("suffix", ["heic", "avif", "png"])
@pytest.mark.parametrize(("curve", "reason"), [(16, "HDR.*PQ"), (18, "HDR.*HLG"), (9, "colour space")])
def test_hdr_and_unknown_curves_are_skipped(picture, tmp_path, suffix, curve, reason):
    path = with_colour_codes(np.asarray(picture), tmp_path / f"a.{suffix}", 9, curve)
    with pytest.raises(UnreadableImage, match=reason):
        decode(path, 96)
    with Image.open(path) as image, pytest.raises(UnreadableImage, match=reason):
        decode_open(image, 96)


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_an_hdr_profile_is_skipped(picture, tmp_path, suffix):
    profile = icc_profile(b"RGB ", {b"cicp": b"cicp" + bytes([0, 0, 0, 0, 9, 16, 0, 1])})
    with pytest.raises(UnreadableImage, match="HDR"):
        decode(saved(picture, tmp_path / f"a.{suffix}", icc_profile=profile), 96)


def test_a_png_with_large_xmp(picture, tmp_path):
    chunks, limit = PngImagePlugin.PngInfo(), PngImagePlugin.MAX_TEXT_CHUNK
    chunks.add_itxt("XML:com.adobe.xmp", "<rdf:li/>" * 500_000, zip=True)
    assert gap(decode(saved(picture, tmp_path / "a.png", pnginfo=chunks), 96), picture) == 0
    assert limit == PngImagePlugin.MAX_TEXT_CHUNK


@pytest.mark.parametrize("mode", ["L", "CMYK", "RGB"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_open_tiff_is_turned_upright_and_stays_usable(picture, tmp_path, mode, orientation):
    stored = picture.convert(mode).crop((0, 0, 95, 63))
    stored.getexif()[0x0112] = orientation
    upright = decode_open(ImageOps.exif_transpose(stored), 12)
    path = saved(stored, tmp_path / "a.tif", exif=stored.getexif())
    for source in (path, io.BytesIO(path.read_bytes())):
        with Image.open(source) as image:
            assert gap(decode_open(image, 12), upright) == gap(decode_open(image, 12), upright) == 0
            assert image.load() is not None


def test_an_open_tiff_is_read_at_its_current_page(picture, tmp_path):
    with Image.open(
        saved(ImageOps.invert(picture), tmp_path / "a.tif", save_all=True, append_images=[picture.copy()])
    ) as image:
        image.seek(1)
        assert gap(decode_open(image, 96), picture) == 0


def test_damaged_metadata_keeps_the_pixels(picture, tmp_path):
    path = saved(picture, tmp_path / "a.png", icc_profile=b"not a profile", exif=b"not exif")
    assert gap(decode(path, 96), picture) == 0


@pytest.mark.parametrize("size", [96, 12])
@pytest.mark.parametrize(
    ("name", "dtype", "white"),
    [
        ("a.png", "<u2", 65535),
        ("a.tif", "<u2", 65535),
        ("a.tif", ">u2", 65535),
        ("a.pgm", "<u2", 65535),
        ("a.tif", "f4", 1),
    ],
)
def test_deep_grey_has_the_tones_of_its_8_bit_copy(picture, tmp_path, name, dtype, white, size):
    grey = picture.convert("L")
    deep = Image.fromarray((np.asarray(grey) / 255 * white).astype(dtype))
    assert gap(decode(saved(deep, tmp_path / name), size), decode(saved(grey, tmp_path / "b.png"), size)) == 0


@pytest.mark.parametrize("mode", ["P", "L", "1"])
@pytest.mark.parametrize("size", [96, 12])
def test_palette_grey_and_1_bit(picture, tmp_path, mode, size):
    image = picture.convert(mode)
    plain = saved(image.convert("RGB"), tmp_path / "b.png")
    assert gap(decode(saved(image, tmp_path / "a.png"), size), decode(plain, size)) == 0


@pytest.mark.parametrize("size", [96, 12])
@pytest.mark.parametrize(
    ("mode", "suffix"), [("RGBA", "png"), ("LA", "png"), ("P", "png"), ("RGBA", "gif"), ("RGBA", "tif")]
)
def test_black_lines_on_transparency(tmp_path, mode, suffix, size):
    alpha = np.zeros((96, 96), np.uint8)
    alpha[40:56] = 255
    art = Image.new("RGBA", (96, 96))
    art.putalpha(Image.fromarray(alpha))
    on_white = saved(Image.fromarray(255 - alpha), tmp_path / "white.png")
    assert gap(decode(saved(art.convert(mode), tmp_path / f"a.{suffix}"), size), decode(on_white, size)) == 0


@pytest.mark.parametrize("suffix", ["webp", "heic", "avif", "bmp", "gif", "mpo", "tif", "png", "jp2"])
def test_first_picture_whatever_the_suffix(picture, tmp_path, suffix):
    more = {} if suffix in ("bmp", "jp2") else {"save_all": True, "append_images": [ImageOps.invert(picture)]}
    path = saved(picture, tmp_path / f"a.{suffix}", **more).rename(tmp_path / "misnamed.jpg")
    assert gap(decode(path, 96), picture) < 5


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_600_and_4000_pixels_agree(tmp_path, suffix):
    detail = np.random.default_rng(0).integers(0, 256, (60, 200, 3), dtype=np.uint8)
    large = Image.fromarray(detail).resize((4003, 1201), Image.Resampling.BICUBIC)
    small = saved(large.resize((600, 180), Image.Resampling.LANCZOS), tmp_path / "small.png")
    options = {"quality": 95, "subsampling": 0} if suffix == "jpg" else {}
    assert gap(decode(saved(large, tmp_path / f"large.{suffix}", **options), 300), decode(small, 300)) < 1.5


@given(
    st.sampled_from([1, 2, 16, 200, 299, 301, 2501]), st.sampled_from([1, 3, 16, 200]), st.sampled_from(["jpg", "png"])
)
def test_any_shape_of_flat_colour(tmp_path_factory, width, height, suffix):
    path = saved(Image.new("RGB", (width, height), (90, 90, 90)), tmp_path_factory.mktemp("flat") / f"a.{suffix}")
    pixels = decode(path, 300)
    assert max(pixels.shape[:2]) == 300 and pixels.size and (pixels == 90).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "gif", "bmp", "heic", "avif", "jp2", "j2k"])
def test_truncated(picture, tmp_path, suffix):
    path = saved(picture, tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(UnreadableImage, match="damaged"):
        decode(path, 96)


@pytest.mark.parametrize(("content", "reason"), [(b"", "empty"), (b"<html>", "not an image"), (None, "no such file")])
def test_unreadable_files_give_their_reason(tmp_path, content, reason):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(UnreadableImage, match=r"a\.jpg") as caught:
        decode(tmp_path / "a.jpg", 96)
    assert reason in pickle.loads(pickle.dumps(caught.value)).reason


def test_a_plain_jpeg_imports_nothing_heavy(picture, tmp_path):
    script = (
        "import sys, scmfa.dataset.collection, scmfa.dataset.copies, scmfa.dataset.decode as d;"
        "d.decode(sys.argv[1], 96);"
        "assert not {'scipy', 'openpyxl', 'charset_normalizer', 'pillow_heif', 'PIL.ImageCms'} & set(sys.modules);"
        "assert not {'tifffile', 'imagecodecs'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, saved(picture, tmp_path / "a.jpg")], check=True)


def test_public_samples(shared_data):
    samples = {path.name: decode(path, 64) for path in (shared_data / "formats").glob("*/*.*")}
    assert all(max(pixels.shape[:2]) == 64 for pixels in samples.values())
    for number in range(9):
        for kind in ("Landscape", "Portrait"):
            assert gap(samples[f"{kind}_{number}.jpg"], samples[f"{kind}_1.jpg"]) < 1
    assert gap(samples["hopper.Lab.tif"], samples["hopper.png"]) < 4
    for name in ("tbbn0g04", "tbbn2c16", "tbgn2c16", "tbbn3p08", "tbrn2c08", "tbwn0g16"):
        assert (samples[f"{name}.png"][0, 0] == 255).all(), name
