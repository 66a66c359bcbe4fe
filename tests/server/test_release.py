"""The app on a workspace that release 1.0.0 wrote."""

import shutil
from pathlib import Path

from scmfa import Workspace

RELEASE = Path(__file__).parents[1] / "fixtures" / "format-1" / "release"


def test_it_opens_answers_and_prints_a_claim(start, tmp_path):
    shutil.unpack_archive(RELEASE / "files.zip", tmp_path)
    app = start(Workspace(tmp_path / "workspace"), tmp_path / "paintings" / "paintings.csv")
    status = app.settled()
    assert (status["error"], status["behind"]) == (None, False)
    assert app.ask("setup")["scores"] == {} and app.ask("data")["analysed"]
    picture = app.upload((tmp_path / "queries" / "new-work.jpg").read_bytes())["id"]
    page = app.get(f"/api/claim/{picture}", params={"label": "Stippler A"})
    assert page.status_code == 200 and "Stippler A" in page.text
