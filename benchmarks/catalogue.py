"""How long catalogues take to read, and in how much memory. The images are empty files, since none is opened."""

import csv
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness import publish, run_python, table

from scmfa.dataset.rows import MAX_LINES, MAX_TEXT_BYTES

ROWS, IMAGES = 500_000, 2000
LOAD = """
import sys, time
from scmfa import Collection, UserError
from scmfa.dataset.check import check
started = time.perf_counter()
try:
    collection = Collection.load(sys.argv[1])
except UserError:
    print("refused", time.perf_counter() - started, 0)
else:
    read = time.perf_counter()
    check(collection).lines()
    print(len(collection), read - started, time.perf_counter() - read)
"""


def write(folder: Path, header: Sequence[str], rows: Iterable[Sequence[object]], files: Iterable[str]) -> Path:
    folder.mkdir()
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    with (folder / "works.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerow(header)
        csv.writer(stream).writerows(rows)
    return folder / "works.csv"


def museum(folder: Path, with_images: range, urls: bool) -> Path:
    """54 columns, as in the Met's open data, with a line break in every third row."""
    header = ["Object Number", "Object ID", "Title", "Artist Display Name", "Object Date", "Dimensions", "Link"]
    header += [f"Field {i}" for i in range(47)]
    filler = [
        "Gift of Mrs. Émile Dupont, in memory of her husband, 1929",
        "European Paintings",
        "",
        "False",
        "",
        "",
    ] * 8
    filler[12:42:6] = [""] * 5
    filler[4] = "Purchased with the aid of the museum's friends"
    filler[2] = "Oil on canvas, laid down on a panel of oak"

    def row(i: int) -> list[object]:
        size = "30 x 25 in.\n(76 x 64 cm)" if i % 3 == 0 else "30 x 25 in. (76 x 64 cm)"
        link = f"https://museum.example/images/original/DP{i}.jpg?width=800"
        return [
            f"29.{i // 100}.{i % 100}",
            i,
            f"Study {i}",
            f"Painter {i % 997}",
            "c. 1660-65",
            size,
            link,
            *filler[:47],
        ]

    files = (f"images/DP{i}.jpg" if urls else f"images/29.{i // 100}.{i % 100}.jpg" for i in with_images)
    return write(folder, header, map(row, range(ROWS)), files)


def measure(name: str, path: Path, expected: object) -> list[object]:
    run = run_python("-c", LOAD, path)
    found, reading, checking = run.output.split()
    if found != str(expected):
        raise SystemExit(f"{name}: {found}, not {expected}")
    size = path.stat().st_size
    path.unlink()
    return [
        name,
        f"{size / 1e6:,.0f}",
        found,
        *(f"{float(s):.2f}" for s in (reading, checking)),
        f"{1000 * run.gigabytes:.0f}",
    ]


def main(scratch: Path) -> None:
    spread, last = range(0, ROWS, ROWS // IMAGES), range(ROWS - IMAGES, ROWS)
    results = [
        measure(f"{ROWS:,} rows, {name}", museum(scratch / name, with_images, urls), IMAGES)
        for name, with_images, urls in (
            ("by accession number", spread, False),
            ("by URL", spread, True),
            ("images for the last rows only", last, False),
        )
    ]
    for count in 1000, 10_000, 100_000:
        rows = ((f"C:\\Export\\o{i}\\front.jpg", f"Painter {i % 97}") for i in range(count))
        path = write(scratch / str(count), ["file", "artist"], rows, (f"o{i}/front.jpg" for i in range(count)))
        results.append(measure(f"{count:,} files called front.jpg", path, count))
    path = write(scratch / "long", ["file", "artist"], (("a.jpg", "Klee") for _ in range(MAX_LINES)), ["a.jpg"])
    results.append(measure("Past the limit of lines", path, "refused"))
    with path.open("wb") as stream:
        stream.truncate(MAX_TEXT_BYTES + 1)
    results.append(measure("Past the limit of bytes", path, "refused"))
    header = ["Table", "MB on disk", "Images read", "`Collection.load` (s)", "`check` (s)", "Peak memory (MB)"]
    publish("catalogue", "Reading catalogues", "catalogue.py", table(header, results))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
