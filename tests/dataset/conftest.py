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
