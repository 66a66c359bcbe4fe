import io
import shutil

import numpy as np
import pytest
from PIL import Image

from scmfa import Config, analyze_influence, evaluate
from scmfa.attribution.predict import predict
from scmfa.attribution.tasks import trained_models
from scmfa.attribution.verdicts import warning
from scmfa.storage.workspace import Workspace
from scmfa.web import contents
from scmfa.web.site import write_report

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture(scope="module")
def report(studio, tmp_path_factory):
    """The report, moved away from its workspace as if it had been sent to someone."""
    analyze_influence(studio.workspace, studio.collection, threshold=0.7)
    written = write_report(studio.workspace, studio.collection)
    return shutil.copytree(written.page.parent, tmp_path_factory.mktemp("sent") / "a report #1") / "index.html"


def map_pixels(page):
    page.wait_for_function("wall.size && !wall.frame && [wall.overview, ...wall.files.values()].every(i => i.complete)")
    return np.asarray(Image.open(io.BytesIO(page.locator("canvas").screenshot())).convert("RGB"))


def test_it_holds_no_path_of_this_machine_and_nothing_of_the_app(studio, report):
    assert not report.with_name("app").exists()
    for path in report.parent.rglob("*.*"):
        assert studio.folder.name.encode() not in path.read_bytes()


def test_the_map_draws_zooms_pans_and_opens_the_work_under_the_pointer(report, visit):
    page = visit(report)
    assert (map_pixels(page).max(axis=2) > 60).mean() > 0.3
    size = page.evaluate("wall.size")
    page.mouse.move(800, 400)
    pointed = page.evaluate("data.files[wall.pointed]")
    expect(page.locator(".pointed")).to_contain_text(pointed.split("/")[-1])
    page.mouse.wheel(0, -400)
    page.wait_for_function(f"wall.size > 2 * {size}")
    page.mouse.down()
    page.mouse.move(650, 300, steps=3)
    page.mouse.up()
    expect(page.locator("dialog")).to_be_hidden()
    page.mouse.click(650, 300)
    expect(page.locator("dialog figure img")).to_have_attribute("data-file", pointed)
    page.mouse.click(5, 5)
    expect(page.locator("dialog")).to_be_hidden()


def test_search_filter_and_colour(studio, report, visit, shown_files):
    page = visit(report)
    page.fill("#search", "DURER")
    labels = dict(zip(studio.collection.names, studio.collection.labels["artist"], strict=True))
    assert shown_files(page, "#results") == [name for name, label in labels.items() if "Dürer" in label]
    page.fill("#search", "no such work")
    expect(page.locator("#matches")).to_have_text("0 of 74 works")
    page.click("text=Clear")
    page.locator(".legend label", has_text="=SUM").click()
    expect(page.locator("#matches")).to_have_text("12 of 74 works")
    plain = map_pixels(page)
    assert 0.03 < (plain.max(axis=2) > 60).mean() < 0.2
    page.get_by_label("Colour the map").check()
    assert (map_pixels(page) != plain).any()


@pytest.mark.parametrize(("words", "held_out"), [("copy.jpg", True), ("stippler-a-03", False), ("#1 100% 🎨", True)])
def test_a_work_shows_what_predict_says_with_its_palette_and_similar_works(
    studio, report, visit, shown_files, words, held_out
):
    page = visit(report)
    page.fill("#search", words)
    (name,) = shown_files(page, "#results")
    page.click("#results .thumbnail")
    path = studio.collection.paths[studio.collection.names.index(name)]
    (answer,) = predict(trained_models(studio.workspace, ["artist"]), [path], studio.workspace.runner, top=1)
    expect(page.locator(".attribution h3").first).to_have_text("Painter: closest to")
    label, percent = page.locator(".attribution li").first.locator("span").all_inner_texts()
    assert label == answer["label"]
    assert int(percent.strip(">%")) == pytest.approx(100 * answer["probability"], abs=1.5)
    assert ("left out" in page.locator(".attribution").first.inner_text()) == held_out
    assert page.locator(".palette span").count() > 1
    similar = shown_files(page, ".similar")
    assert len(similar) == 8 and name not in similar
    page.locator(".similar .thumbnail").first.click()
    expect(page.locator("dialog figure img")).to_have_attribute("data-file", similar[0])


def test_the_slider_shows_the_edges_of_influence_and_an_arc_its_works(studio, report, visit, shown_files):
    page = visit(report, "influence?part=resemblance")
    page.locator("#threshold").fill("100")
    expect(page.locator("#graph-status")).to_contain_text("No pair reaches 1. The strongest is")
    page.locator("#threshold").press("Home")
    found = analyze_influence(studio.workspace, studio.collection, threshold=0)
    expect(page.locator(".edge")).to_have_count(len(found.edges))
    expect(page.locator(".cluster")).to_have_count(len(found.clusters))
    source, target, edge = found.edges[-1]
    arcs = (arc for arc in page.locator(".edge").all() if arc.get_attribute("data-name") == f"{source} → {target}")
    box = next(arcs).locator(".line").bounding_box()
    page.mouse.click(box["x"] + 1, box["y"] + box["height"] / 2)
    assert shown_files(page, "#edge")[:2] == [edge["source_work"], edge["target_work"]]


def test_each_cell_of_the_confusion_matrix_opens_its_paintings(studio, report, visit, shown_files):
    page, evaluation = visit(report, "evaluation"), studio.evaluations[0]
    expect(page.locator(".scores strong").first).to_have_text(f"{evaluation.scores['accuracy']:.1%}")
    expect(page.locator(".cells button")).to_have_count(len(np.argwhere(evaluation.confusion)))
    for cell in np.argwhere(evaluation.confusion).tolist():
        label, answer = (evaluation.classes[place] for place in cell)
        page.get_by_role(
            "button", name=f"{label}, recognised" if label == answer else f"{label} taken for {answer}"
        ).click()
        works = zip(evaluation.names, evaluation.truth, evaluation.predicted, strict=True)
        assert shown_files(page, "#cell") == [name for name, *place in works if place == cell]


def test_the_audit_shows_the_planted_copy(report, visit, shown_files):
    assert "images/copy.jpg" in shown_files(visit(report, "audit?part=copies"), ".card")


def test_it_works_by_keyboard(report, visit):
    page = visit(report)
    page.locator(".legend input").first.focus()
    for key in ["Tab", "+", "ArrowRight", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("canvas")).to_be_focused()

    page.get_by_role("link", name="Influence").press("Enter")
    page.get_by_label("Show the links of").press("End")
    expect(page.locator(".links .pair").first).to_be_visible()

    page.get_by_role("link", name="Evaluation").press("Enter")
    page.locator(".cells button").first.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".cells [tabindex='0']")).to_be_focused()
    expect(page.locator(".cells button").first).not_to_be_focused()


def test_on_a_phone_every_view_fits_and_labels_stay_text(studio, report, visit):
    page = visit(report, viewport={"width": 360, "height": 720}, has_touch=True, is_mobile=True)
    assert sorted(page.locator(".legend span").all_inner_texts()) == sorted(studio.labels)
    page.tap("canvas")
    page.get_by_role("button", name="Close").tap()
    for link in page.locator("nav a").all():
        link.tap()
        expect(link).to_have_attribute("aria-current", "page")
        assert page.evaluate("[...document.querySelectorAll('html, section')].every(e => e.scrollWidth <= 360)")
    assert page.evaluate("window.hacked") is None and page.locator("body script").count() == 0


@pytest.mark.parametrize("count", [1, 3])
def test_a_plain_folder_and_no_model_give_the_map_alone(studio, visit, tmp_path, count):
    (tmp_path / "plain").mkdir()
    for path in studio.collection.paths[:count]:
        shutil.copy(path, tmp_path / "plain")
    workspace = Workspace(tmp_path / "workspace")
    page = visit(write_report(workspace, workspace.collection(tmp_path / "plain")).page)
    assert page.locator("nav a").all_inner_texts() == ["Explore"]
    page.locator("canvas").press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator(".palette")).to_be_visible()
    expect(page.locator(".attribution")).to_have_count(0)


def test_a_failed_run_leaves_the_last_report(studio, report, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(contents, "write_pictures", full_disk)
    with pytest.raises(OSError):
        write_report(studio.workspace, studio.collection)
    assert (studio.workspace.path / "report" / "data.js").read_bytes() == report.with_name("data.js").read_bytes()
    assert not list(studio.workspace.path.glob("report/.*"))


def test_warnings_and_what_is_out_of_date_are_on_the_page(own_paintings, tiny, tmp_path, visit):
    workspace = Workspace(tmp_path / "workspace")
    evaluate(workspace, workspace.collection(own_paintings), ["artist"], Config.load(tiny))
    Image.effect_noise((200, 200), 90).save(noise := own_paintings.with_name("noise.png"))
    table = own_paintings.read_text().replace("Tiler B", "Renamed").replace("Tiler A", "TILER A")
    own_paintings.write_text(table + "noise.png,,,,test\n")
    (answer,) = predict(trained_models(workspace), [noise], workspace.runner)
    page = visit(write_report(workspace, workspace.collection()).page)
    expect(page.locator("#banners .warning")).to_contain_text("Run: scmfa train")
    page.fill("#search", "noise")
    page.click("#results .thumbnail")
    expect(page.locator("dialog .attribution")).to_contain_text(warning("artist", answer["verdict"], answer["novelty"]))
    expect(page.locator(".attribution li").first).to_have_css("font-weight", "400")
    page.keyboard.press("Escape")
    page.fill("#search", "tiler-a-01")
    page.click("#results .thumbnail")
    expect(page.locator("dialog .attribution")).to_contain_text("Agrees with the catalogue")  # however it is spelt
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Evaluation").click()
    expect(page.locator("#evaluation-view .warning")).to_contain_text("scmfa train, then scmfa evaluate")
    expect(page.locator(".scores")).to_have_count(0)
