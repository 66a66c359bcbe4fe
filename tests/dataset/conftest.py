import csv

import pytest

from scmfa import Collection


@pytest.fixture
def catalogue(tmp_path):
    """Writes a table of these rows and empty image files, and loads it."""

    def load(rows, files, **options):
        for name in files:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        with (tmp_path / "works.csv").open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows(rows)
        return Collection.load(tmp_path / "works.csv", **options)

    return load


@pytest.fixture
def catalogue_of(catalogue):
    """The same from a header and rows that name no files."""

    def load(header, rows):
        files = [f"{number}.jpg" for number in range(len(rows))]
        return catalogue([["file", *header], *([file, *row] for file, row in zip(files, rows, strict=True))], files)

    return load
