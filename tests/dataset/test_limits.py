"""The stated limits, each tried in a process whose memory and processor time are capped."""

import io
import os
import struct
import subprocess
import sys
import zipfile
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from scmfa.dataset.decode import UnreadableImage, decode

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")

WIDTH, HEIGHT = 16000, 12512  # 200 megapixels
PRELUDE = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, ({megabytes} * 10**6,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from concurrent.futures import ThreadPoolExecutor
from scmfa import Collection, UserError
from scmfa.dataset.decode import decode
try:
    print({expression})
except UserError as error:
    print(error)
"""


def capped(megabytes, expression, *arguments):
    command = [sys.executable, "-c", PRELUDE.format(megabytes=megabytes, expression=expression), *arguments]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def png(width, height, rows):
    """A black RGB PNG with this many of its rows, made without holding them."""
    packer = zlib.compressobj(1)
    data = b"".join(packer.compress(bytes(1 + 3 * width)) for _ in range(rows)) + packer.flush()
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT" + data, b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def test_200_megapixel_scans_on_many_threads(tmp_path):
    (tmp_path / "a.png").write_bytes(png(WIDTH, HEIGHT, HEIGHT))
    scan = Image.new("RGB", (WIDTH, HEIGHT))
    scan.save(tmp_path / "a.jpg")
    scan.save(tmp_path / "a.tif", compression="packbits")
    scan.close()
    # Two of these, decoded at once, would take 1.6 GB.
    expression = "set(ThreadPoolExecutor(8).map(lambda path: decode(path, 300).shape, sys.argv[1:]))"
    paths = [tmp_path / name for name in ("a.png", "a.tif", "a.png", "a.jpg", "a.jpg")]
    assert capped(1500, expression, *paths) == "{(235, 300, 3)}\n"


def test_200_megapixel_masters_are_never_in_memory_whole(tmp_path):
    """Each holds 1.2 GB of samples."""
    options = {"shape": (3, HEIGHT, WIDTH), "dtype": "u2", "photometric": "rgb", "planarconfig": "separate"}
    tifffile.imwrite(tmp_path / "plain.tif", **options)  # a sparse file
    tiles = [zlib.compress(bytes(2 * 512 * 512))] * (3 * 25 * 32)
    tifffile.imwrite(tmp_path / "tiled.tif", iter(tiles), tile=(512, 512), compression="zlib", **options)
    expression = "set(ThreadPoolExecutor(8).map(lambda path: decode(path, 300).shape, sys.argv[1:]))"
    assert capped(800, expression, tmp_path / "plain.tif", tmp_path / "tiled.tif") == "{(235, 300, 3)}\n"


@pytest.mark.parametrize(("side", "reason"), [(40_000, "1 gigapixel"), (30_000, "past the limit of 4 GB")])
def test_masters_past_the_limits_are_refused_from_the_header(tmp_path, side, reason):
    options = {"shape": (side, side, 3), "dtype": "u2", "rowsperstrip": side, "compression": "zlib"}
    tifffile.imwrite(tmp_path / "a.tif", iter([b"never read"]), bigtiff=True, **options)
    codestream = imagecodecs.jpeg2k_encode(np.zeros((64, 64, 3), np.uint16), codecformat="j2k")
    (tmp_path / "a.j2k").write_bytes(codestream[:8] + struct.pack(">II", side, side) + codestream[16:])
    for name in ("a.tif", "a.j2k"):
        assert reason in capped(400, "decode(sys.argv[1], 300)", tmp_path / name)


@pytest.mark.parametrize("side", [31623, 100_000])
def test_past_a_gigapixel_is_refused_from_the_header(tmp_path, side):
    (tmp_path / "a.png").write_bytes(png(side, side, 1))
    assert "1 gigapixel" in capped(400, "decode(sys.argv[1], 300)", tmp_path / "a.png")


def test_a_picture_that_needs_too_much_memory_is_refused_from_the_header(tmp_path):
    stream = io.BytesIO()
    Image.new("RGB", (257, 258)).save(stream, "JPEG", progressive=True, subsampling=0)
    (tmp_path / "a.jpg").write_bytes(
        stream.getvalue().replace(struct.pack(">HH", 258, 257), struct.pack(">HH", 30000, 30000))
    )
    assert "past the limit of 4 GB" in capped(400, "decode(sys.argv[1], 300)", tmp_path / "a.jpg")


def test_running_out_of_memory_is_a_reason_to_skip(tmp_path):
    (tmp_path / "a.png").write_bytes(png(WIDTH, HEIGHT, 1))
    assert "not enough memory" in capped(400, "decode(sys.argv[1], 300)", tmp_path / "a.png")


def test_the_host_keeps_its_own_pixel_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    (tmp_path / "a.png").write_bytes(png(20, 20, 20))
    (tmp_path / "b.png").write_bytes(b"text")
    decode(tmp_path / "a.png", 20)
    with pytest.raises(UnreadableImage):
        decode(tmp_path / "b.png", 20)
    assert Image.MAX_IMAGE_PIXELS == 10


def test_tables_at_and_past_the_limits(tmp_path):
    def load(name):
        return capped(1500, "len(Collection.load(sys.argv[1]))", tmp_path / name)

    (tmp_path / "a.jpg").touch()
    header, row = "file" + "".join(f",c{i}" for i in range(499)) + "\n", "a.jpg" + ",xy" * 499 + "\n"
    (tmp_path / "full.csv").write_text(header + row * 19_999)
    assert load("full.csv") == "1\n"
    (tmp_path / "full.csv").write_text(header + row * 20_001)
    assert "10,000,000 cells" in load("full.csv")
    (tmp_path / "long.csv").write_text("file,artist\n" + "\n" * 2_000_000)
    assert "2,000,000 lines" in load("long.csv")
    with (tmp_path / "large.csv").open("wb") as stream:
        stream.truncate(1_001_000_000)
    assert "limit of 1,000 MB" in load("large.csv")
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/sharedStrings.xml", bytes(201_000_000))
    assert "limit of 200 MB" in load("packed.xlsx")
