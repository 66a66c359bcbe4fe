"""The app's answers are those of the Python functions."""

import io

import numpy as np
import pytest
from PIL import Image

from scmfa import ImageIndex, attribute
from scmfa.web.server import images


@pytest.fixture
def photograph(paintings):
    """A work on a white card, in the right half of the picture."""
    card, content = Image.new("RGB", (1200, 600), "white"), io.BytesIO()
    card.paste(Image.open(paintings.parent / "images" / "tiler-a-03.jpg").resize((600, 600)), (600, 0))
    card.save(content, "PNG")
    return content.getvalue()


def test_a_picture_gets_its_answer_evidence_and_claim(trained, workspace, photograph):
    picture, crop = trained.upload(photograph)["id"], [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]
    asked = trained.tell("ask", picture=picture, crop=crop, claim="tiler a")
    (answer,), (expected,) = asked["answers"], attribute(workspace, photograph, crop=crop, claim="tiler a")
    assert asked["crop"] == crop and answer["candidates"] == expected["candidates"]
    assert answer["claim"]["score"] == expected["claim"]["score"] and "Tiler A" in answer["words"]["claim"][0]
    assert asked["same_work"]["id"] == trained.work("images/tiler-a-03.jpg")["id"]
    assert trained.ask(f"works/{answer['nearest'][0]['id']}")["file"] == answer["nearest"][0]["file"]

    assert np.ndim(trained.tell("evidence", picture=picture, crop=crop, task="artist")["support"]) == 2
    page = trained.get(f"/api/claim/{picture}", params={"label": "Tiler A", "crop": "0.5,0,1,1", "download": 1})
    assert "Tiler A" in page.text and "<script" not in page.text and "claim.html" in page.headers["content-disposition"]
    assert "Tiler A" in trained.tell("ask", 400, picture=picture, claim="Tyler Z")["error"]
    assert "crop" in trained.tell("ask", 400, picture=picture, crop=[[0, 0]])["error"]
    assert "choose it again" in trained.tell("ask", 404, picture="0" * 32)["error"]


def test_an_answer_says_when_the_model_is_behind(trained, workspace):
    work = trained.ask("works")["works"][0]["id"]
    with workspace.writing():  # which keeps it from catching up
        trained.tell("corrections", works=[work], column="artist", value="Newcomer")
        asked = trained.tell("ask", picture=work)
        assert "latest changes" in asked["answers"][0]["words"]["warnings"][-1]
        assert asked["same_work"]["label"] == "Newcomer"
        assert "not up to date" in trained.ask(f"claim/{work}", 409, label="Tiler A")["error"]
        trained.delete("/api/job")


def test_nothing_is_asked_of_an_empty_workspace(empty):
    assert "Train" in empty.tell("ask", 409, picture=empty.ask("works")["works"][0]["id"])["error"]


def test_searches_match_the_index_and_filter_on_corrected_labels(trained, workspace, paintings, photograph):
    works, index = trained.ask("works")["works"], ImageIndex.open(workspace)
    liked, disliked = works[-1], works[0]
    found = trained.tell("search", like=[liked["id"]], dislike=[disliked["id"]], top=100)["results"]
    assert not {liked["id"], disliked["id"]} & {each["id"] for each in found}

    picture = trained.upload(photograph)["id"]
    found = trained.tell("search", like=[picture], region=[0.5, 0, 1, 1], top=5)["results"]
    expected = index.recommend(index.query(photograph, (0.5, 0, 1, 1)), top=5)
    assert [each["file"] for each in found] == [match.file for match in expected]

    among = [work["id"] for work in works[10:13]]
    assert {each["id"] for each in trained.tell("search", like=[picture], among=among)["results"]} == set(among)
    assert not trained.tell("search", like=[picture], among=[])["results"]
    with workspace.writing():
        trained.tell("corrections", works=among[:1], column="year", value="1500")
        (early,) = trained.tell("search", like=[picture], where={"date": "<1600"})["results"]
        trained.delete("/api/job")
    assert early["id"] == among[0]
    assert "words" in trained.tell("search", 409, text="a river")["error"]
    assert "starts from" in trained.tell("search", 400, text=" ")["error"]


def test_a_zoom_shows_the_originals_own_pixels_and_a_replaced_file_its_new_ones(
    start, workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(images, "_WORTH_CACHING", 0)
    (folder := tmp_path / "masters").mkdir()
    stripes = np.tile(np.array([0, 0, 255, 255], np.uint8), (1000, 750))
    Image.fromarray(stripes).save(folder / "master.tif")
    app = start(workspace, folder)
    (work,) = app.ask("works")["works"]

    def shown(**params):
        return np.asarray(Image.open(io.BytesIO(app.get(work["image"], params=params).content)).convert("L"), int)

    assert shown(size=150).shape == (50, 150) and np.ptp(shown(size=150)) < 60
    assert np.abs(shown(size=4096, region="0.5,0,0.6,0.1") - stripes[:100, 1500:1800]).max() < 30
    tag = app.get(work["image"]).headers["etag"]
    assert app.get(work["image"], headers={"if-none-match": tag}).status_code == 304
    Image.new("L", (300, 100), 250).save(folder / "master.tif")
    assert shown(size=150).min() > 240 and app.get(work["image"]).headers["etag"] != tag
    assert app.get(work["image"], params={"size": 5000}).status_code == 422
