"""The app's own screens, in Chromium against the real server."""

import csv
import io
import re
import shutil
import zipfile

import pytest
from PIL import Image

from scmfa import Config, Workspace, attribute, serve

expect = pytest.importorskip("playwright.sync_api").expect
SEND_FILE = """([kind, bytes]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([new Uint8Array(bytes)], "offer.png"));
  const events = { drop: new DragEvent("drop", { dataTransfer: transfer, bubbles: true }) };
  document.body.dispatchEvent(events[kind] ?? new ClipboardEvent("paste", { clipboardData: transfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def photograph(museum, tmp_path_factory):
    """One of the works on a plain card."""
    painting = Image.open(museum.table.parent / "images/tiler-a-03.jpg")
    card = Image.new("RGB", (2 * painting.width, 2 * painting.height), "white")
    card.paste(painting, (painting.width // 2, painting.height // 2))
    card.save(path := tmp_path_factory.mktemp("offer") / "offer.png")
    return path


@pytest.fixture
def own(museum, tmp_path):
    """The app on a workspace and a table that the test may change."""
    workspace = Workspace(shutil.copytree(museum.workspace.path, tmp_path / "workspace"))
    table = shutil.copy2(museum.table, tmp_path / "table.csv")
    with serve(workspace, port=0) as running:
        yield running
    shutil.copy2(table, museum.table)


def saved(page, link):
    with page.expect_download() as download:
        page.get_by_role("link", name=link, exact=True).click()
    return download.value.path().read_bytes()


def test_from_an_empty_workspace_to_a_learned_collection(paintings, tiny, tmp_path, visit):
    with serve(workspace := Workspace(tmp_path / "workspace"), paintings, port=0, config=Config.load(tiny)) as running:
        page = visit(running.url)
        expect(page.locator(".account")).to_contain_text("56 works")
        expect(page.get_by_label("Painter column")).to_have_value("artist")
        expect(page.locator(".preset", has_text="Quick")).to_contain_text("nothing to download")
        page.get_by_role("checkbox", name="Style").uncheck()
        page.get_by_role("button", name="Start learning").click()
        page.get_by_role("button", name="Cancel").click()
        page.get_by_role("button", name="Start learning").click()
        expect(page.locator(".job")).to_contain_text("Learning the collection")
        page.get_by_role("link", name="Browse all 56").click()
        expect(page.locator("#results .thumbnail")).to_have_count(56)
        page.fill("#search", "tiler")
        expect(page.locator("canvas")).to_be_visible()  # the map comes by itself, and the typing is not disturbed
        expect(page.locator("#search")).to_be_focused()
        expect(page.locator("#search")).to_have_value("tiler")
        assert [header["task"] for header in workspace.model_headers()] == ["artist"]
    expect(page.get_by_role("alert")).to_contain_text("scmfa has stopped")


def test_a_picture_gets_the_answers_of_predict_and_its_corners_can_be_moved(app, museum, photograph, visit):
    page = visit(app, "ask")
    page.locator("input[type=file]").set_input_files(photograph)
    painter, date = sorted(attribute(museum.workspace, photograph), key=lambda answer: answer["task"])
    expect(page.locator(".attribution li span").first).to_have_text(painter["label"])
    expect(page.locator(".estimate")).to_contain_text(f"About {date['estimate']}")
    expect(page.locator(".same .thumbnail")).to_have_attribute("data-file", "images/tiler-a-03.jpg")
    expect(page.locator(".alike .thumbnail").first).to_be_visible()

    frame, corner = page.locator(".outlined").bounding_box(), page.get_by_role("button", name="Top left corner")
    assert (corner.bounding_box()["x"] + 18 - frame["x"]) / frame["width"] == pytest.approx(0.25, abs=0.02)
    corner.hover()
    page.mouse.down()
    page.mouse.move(frame["x"] + 0.3 * frame["width"], frame["y"] + 0.4 * frame["height"])
    page.mouse.up()
    with page.expect_request(lambda sent: sent.url.endswith("/api/ask") and "0.31" in sent.post_data) as asked:
        corner.press("ArrowRight")
    crop = [float(share) for share in asked.value.post_data_json["crop"].split(",")]
    assert crop == pytest.approx([0.31, 0.4, 0.75, 0.25, 0.75, 0.75, 0.25, 0.75], abs=0.02)
    page.reload()
    expect(corner).to_have_attribute("style", re.compile(r"left:31"))
    page.go_back()

    page.get_by_role("link", name="Show the evidence").first.click()
    expect(page.locator(".evidence")).to_contain_text(f"speak for {painter['label']}")
    page.get_by_label("that is claimed").fill("Nobody at all")
    page.keyboard.press("Enter")
    expect(page.locator(".claim .warning")).to_contain_text("Nobody at all")
    page.get_by_label("that is claimed").fill("claude monet")
    page.keyboard.press("Enter")
    expect(page.locator(".finding")).to_contain_text("Claude Monet")
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Open its page").click()
    expect(popup.value.locator("body")).to_contain_text(page.locator(".finding").inner_text())


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_a_picture_is_dropped_or_pasted_anywhere_and_a_bad_file_is_explained(app, photograph, visit, kind):
    page = visit(app, "painters")
    page.evaluate(SEND_FILE, [kind, list(b"no picture")])
    expect(page.locator(".message.failed")).to_contain_text("offer.png")
    page.evaluate(SEND_FILE, [kind, list(photograph.read_bytes())])
    expect(page.locator("#answers h2")).to_have_text("offer.png")
    expect(page.locator(".message")).to_have_count(0)


def test_search_by_liked_and_disliked_works_and_a_detail_within_the_filters(app, visit, shown_files):
    page = visit(app, "explore?q=1975.1.14")

    def results(action):
        with page.expect_response("**/api/search") as reply:
            action()
        expect(page.locator("#matches")).to_contain_text("The closest")
        files = page.evaluate("(all) => all.map(({ id }) => data.files[workWith(id)])", reply.value.json()["results"])
        assert shown_files(page, "#results") == files[:60] != []
        return reply.value.request.post_data_json, files

    page.click("#results .thumbnail")
    results(page.get_by_role("link", name="More like this").click)
    sent, _ = results(page.get_by_role("link", name="Less like").first.click)
    assert len(sent["like"]) == len(sent["dislike"]) == 1
    _, files = results(page.get_by_role("checkbox", name="de Kooning").check)
    assert all("swirler-b" in file for file in files)
    page.get_by_role("link", name="Choose a detail").click()
    page.get_by_role("button", name="Bottom right corner").press("ArrowDown")
    sent, _ = results(page.get_by_role("link", name="Search by this detail").click)
    assert sent["region"] == [0.25, 0.25, 0.75, 0.76] and len(sent["among"]) == 12


def test_zoom_reads_the_part_in_view_from_the_original(app, visit, tmp_path):
    page, path = visit(app, "explore"), tmp_path / "large.jpg"
    Image.linear_gradient("L").resize((3000, 2000)).save(path)
    page.locator("input[type=file]").set_input_files(path)
    expect(page.locator(".chip")).to_contain_text("Like large.jpg")
    page.evaluate("go(link('compare', { a: param('like') }))")
    page.wait_for_function("() => viewers.a.columns === 1600 / 1067")
    with page.expect_response(re.compile("region=")) as reply:
        for _ in range(4):
            page.get_by_role("button", name="Zoom in").click()
    assert reply.value.ok
    page.wait_for_function("() => viewers.a.detail?.[0].naturalHeight / viewers.a.detail?.[4] > 1900")


def test_curating_by_keyboard_with_undo_a_conflict_and_an_export(own, museum, visit):
    page = visit(own.url, "audit?part=suggestion")
    page.get_by_role("button", name="Reject").first.press("Enter")
    expect(page.locator(".card")).to_have_count(1)
    expect(page.get_by_role("button", name="Accept")).to_be_focused()
    page.keyboard.press("Control+z")
    expect(page.locator(".card")).to_have_count(2)
    page.locator(".card", has_text="1975.1.27").get_by_role("button", name="Correct…").press("Enter")
    page.keyboard.type("<b>Circle</b> & Co")
    page.keyboard.press("Enter")
    expect(page.locator(".message")).to_contain_text("Painter: <b>Circle</b> & Co")

    page.get_by_role("link", name="Copies").click()
    page.get_by_role("button", name="Different works").click()
    expect(page.locator(".card")).to_have_count(0)
    page.get_by_role("link", name="Doubts").click()
    page.locator(".card", has_text="misattributed").get_by_role("button", name="Accept").dblclick()
    expect(page.get_by_role("link", name="Corrections")).to_have_text("Corrections2")
    page.reload()
    expect(page.get_by_role("link", name="Corrections")).to_have_text("Corrections2")
    expect(page.locator(".card", has_text="misattributed")).to_have_count(0)

    table = museum.table.read_text("utf-8")
    museum.table.write_text(table.replace("misattributed.jpg,Claude Monet", "misattributed.jpg,de Kooning"), "utf-8")
    page.get_by_role("link", name="Choose which to keep").click()
    expect(page.locator(".card").first).to_contain_text("now says de Kooning")
    page.get_by_role("button", name="Keep mine").click()
    expect(page.locator(".warning")).to_have_count(0)
    rows = csv.DictReader(saved(page, "As CSV").decode("utf-8-sig").splitlines())
    assert {row["corrected to"] for row in rows} == {"<b>Circle</b> & Co", "Georgia O'Keeffe"}


def test_a_shortlist_with_notes_and_the_report_with_chosen_columns(own, visit):
    page = visit(own.url, "explore?q=1975.1.14")
    page.click("#results .thumbnail")
    page.get_by_role("button", name="Add to a shortlist").click()
    page.keyboard.press("Escape")  # closes the form, and not the panel
    page.keyboard.press("Enter")
    page.get_by_label("Shortlist, old or new").fill("Loans <2030>")
    page.keyboard.press("Enter")
    expect(page.locator("dialog .message")).to_contain_text("Added to Loans <2030>")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Send").click()
    with page.expect_response("**/api/shortlists/add"):
        page.get_by_label("A note on this work").fill("Ask about the frame")
    page.reload()
    expect(page.get_by_label("A note on this work")).to_have_value("Ask about the frame")
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Undo").click()
    assert b"Ask about the frame" in saved(page, "Save as one page")

    page.get_by_role("checkbox", name="Style").check()
    page.get_by_role("button", name="Write the report").click()
    expect(page.locator(".written")).to_contain_text("Left out: How and from whom")
    sent = zipfile.ZipFile(io.BytesIO(saved(page, "Save it as a zip file"))).read("report/data.js")
    assert b"Surrealism" in sent and b"Bought at auction" not in sent
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Open it").click()
    expect(popup.value.get_by_role("link", name="Audit")).to_be_visible()
