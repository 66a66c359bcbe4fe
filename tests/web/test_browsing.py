"""What the report and the app share. Most tests run on both."""

import re

import pytest

from scmfa import analyze_influence, write_report

expect = pytest.importorskip("playwright.sync_api").expect
FIRST = "images/stippler-a-01.jpg"


def opened(page):
    return page.locator("dialog figure img")


def test_back_forward_and_reload_restore_the_view_its_filters_and_the_work(front, visit, shown_files):
    page = visit(front, "explore")
    page.get_by_role("link", name="List", exact=True).click()
    page.locator("#search").press_sequentially("millet")
    page.locator("#results .thumbnail").first.click()
    first, second = opened(page).get_attribute("data-file"), shown_files(page, ".similar")[0]
    page.locator(".similar .thumbnail").first.click()
    expect(opened(page)).to_have_attribute("data-file", second)
    page.reload()
    expect(opened(page)).to_have_attribute("data-file", second)
    page.go_back()
    expect(opened(page)).to_have_attribute("data-file", first)
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#search")).to_have_value("millet")
    page.go_back()  # the six letters were one step
    expect(page.locator("#search")).to_have_value("")
    expect(page.locator("canvas")).to_have_count(0)
    page.go_forward()
    expect(page.locator("#matches")).to_have_text("11 of 80 works")
    assert "token" not in page.url


def test_controls_follow_the_address_and_every_filter_is_shown_and_removable(front, visit):
    page = visit(front, "explore")
    page.get_by_label("Filter by").select_option("style")
    page.get_by_role("checkbox", name="Surrealism").check()
    page.get_by_label("Filter by").select_option("artist")
    page.get_by_role("checkbox", name="Claude Monet").check()
    expect(page.locator("#matches")).to_have_text("0 of 80 works")
    page.get_by_role("link", name="Painters").click()
    page.go_back()
    page.reload()
    expect(page.locator(".legend label:has(:checked) span")).to_have_text(["Claude Monet"])
    expect(page.locator(".chip span")).to_have_text(["Painter: Claude Monet", "Style: Surrealism"])
    page.get_by_role("link", name="Remove Style: Surrealism").click()
    expect(page.locator("#matches")).to_have_text("20 of 80 works")
    page.get_by_role("checkbox", name="Claude Monet").uncheck()
    expect(page.locator("#matches")).to_have_count(0)


def test_search_ignores_spelling_and_puts_whole_and_exact_matches_first(front, museum, visit, shown_files):
    page, collection = visit(front, "explore?as=list"), museum.workspace.collection()

    def found(text):
        page.fill("#search", text)
        return shown_files(page, "#results")

    def having(column, label):
        return [name for name, own in zip(collection.names, collection.labels[column], strict=True) if own == label]

    typed = ["Monet, Claude", "O\u2019Keeffe", "Kroyer", "Jean-François Millet", "dekooning", "EDOUARD"]
    for text, painter in zip(typed, museum.painters, strict=True):
        assert found(text) == having("artist", painter) != []
    assert found("1975.1.1")[0] == FIRST and found("study 1")[0] == FIRST
    assert found("Realism") == having("style", "Realism")
    page.get_by_role("link", name="inside a word").click()
    expect(page.locator("#results .thumbnail")).to_have_count(
        len(having("style", "Realism") + having("style", "Surrealism"))
    )
    assert shown_files(page, "#results") == having("style", "Realism") + having("style", "Surrealism")


def test_names_and_years_are_sorted_as_a_person_would_and_a_range_filters(front, museum, visit, shown_files):
    page = visit(front, "explore?as=list&sort=date")
    names = ["Claude Monet", "de Kooning", "Édouard Manet", "Georgia O'Keeffe", "Jean-Francois Millet", "Peder Krøyer"]
    expect(page.locator(".legend span")).to_have_text(names)
    expect(page.locator("#results .thumbnail").first).to_contain_text("985")
    page.get_by_label("Filter by").select_option("year")
    expect(page.locator(".legend span").first).to_have_text("985")
    page.get_by_label("From the year").fill("1890")
    page.get_by_label("Until the year").fill("1899")
    within = {each.file for each in museum.workspace.collection().records if 1890 <= each.years[0] <= 1899}
    assert set(shown_files(page, "#results")) == within != set()


def test_a_work_has_its_whole_caption_and_long_text_wraps(front, visit):
    page = visit(front, "explore?q=1975.1.1")
    tile = page.locator("#results .thumbnail").first
    expect(tile.locator(".caption")).to_have_text(["Study 1", "Claude Monet, 1872", "1975.1.1"])
    tile.click()
    expect(opened(page)).to_be_in_viewport(ratio=1)
    assert page.locator("dd", has_text="Bought at auction").bounding_box()["height"] < 30
    expect(page.locator(".estimate")).to_have_text(re.compile(r"About \d+, probably between \d+ and \d+"))


def test_the_panel_stays_open_and_a_work_outside_the_search_is_lit_on_the_map(front, visit):
    page = visit(front, "explore?q=1975.1.14&as=list")
    page.locator("#results .thumbnail").dblclick(position={"x": 5, "y": 5})
    expect(page.locator("#work-name")).to_have_text("Study 14")
    page.mouse.click(5, 5, click_count=1)
    page.locator("#results .thumbnail").click()
    page.locator("#work-name").hover()
    page.mouse.down()
    page.mouse.move(5, 5)
    page.mouse.up()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    other = page.locator(".similar .caption").first.inner_text()
    page.locator(".similar .thumbnail").first.click()
    page.get_by_role("link", name="Show on the map").click()
    expect(page.locator(".pointed")).to_contain_text(other)
    expect(page.locator("#matches")).to_have_text("1 of 80 works")
    assert page.evaluate("wall.isLit(wall.pointed) && wall.cells.filter(wall.isLit).length") == 2


def test_by_keyboard_the_results_follow_a_filter_and_zoom_keeps_the_work_in_view(front, visit):
    page = visit(front, "explore")
    page.get_by_label("Colour the map").focus()
    for key in ("Tab", "ArrowDown", "Space", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#results .thumbnail").first).to_be_focused()
    expect(page.locator("#results .thumbnail").first).to_contain_text("de Kooning")
    page.locator("canvas").focus()
    for key in ["ArrowLeft"] * 8 + ["ArrowUp"] * 6 + ["+"] * 5:
        page.keyboard.press(key)
    assert page.evaluate("[wall.cursor, wall.size, ...wall.bounds().slice(0, 2)]") == [0, 340, 0, 0]


def test_each_entry_of_the_audit_can_be_judged_from_its_card(front, visit, shown_files):
    page = visit(front, "audit?part=doubt")
    page.get_by_label("Filter by name, title or file").fill("misattributed")
    expect(page.locator(".card .file")).to_have_text(["misattributed.jpg"])
    expect(page.locator(".opinion p")).to_have_text([re.compile(r"Claude Monet <?\d+%"), re.compile(r"Keeffe >?\d+%")])
    page.get_by_role("link", name="Copies").click()
    expect(page.locator(".conflict", has_text="Style differs")).to_contain_text("Cubism / Realism")
    page.get_by_role("button", name="Show more (2 left)").click()
    assert len(set(shown_files(page, ".copies"))) == 8
    page.get_by_role("link", name="Dates").click()
    expect(page.locator(".card").first).to_contain_text("It is dated 985")
    page.get_by_role("link", name="Suggestions").click()
    expect(page.locator(".suggested p")).to_have_count(2)
    expect(page.locator(".card", has_text="1975.1.27").locator(".suggested")).to_contain_text("Peder Krøyer")


def test_a_painter_has_their_works_in_time_and_the_sources_that_influence_gives(front, museum, visit, shown_files):
    page, collection = visit(front, "painters"), museum.workspace.collection()
    page.get_by_role("link", name="Édouard Manet").click()
    expect(page.locator(".decades")).to_be_visible()
    years = {each.file: each.years for each in collection.records if each.painter == "Édouard Manet"}
    assert [years[file] for file in shown_files(page, ".decades")] == sorted(years.values())
    sources = analyze_influence(museum.workspace, collection).summary()["artists"]["influences"]["Édouard Manet"]
    expect(page.locator(":text('May have drawn on') + ol .name")).to_have_text([each["name"] for each in sources[:5]])
    page.get_by_role("link", name="Compare").first.click()
    page.wait_for_function("() => Object.values(viewers).every((each) => each.columns !== 1)")  # both have arrived
    page.locator("canvas").first.press("+")
    zooms = page.evaluate("Object.values(viewers).map((each) => each.size / each.smallest)")
    assert zooms == pytest.approx([1.6, 1.6])


@pytest.mark.parametrize("threshold", [-0.3, 0.114, 0.999])
def test_the_graph_has_the_commands_edges_and_a_name_opens_its_links(studio, visit, threshold):
    found = analyze_influence(studio.workspace, studio.collection, threshold=threshold)
    page = visit(write_report(studio.workspace, studio.collection).page, "influence?part=resemblance")
    drawn = page.locator(".edge").evaluate_all("all => all.map((arc) => arc.dataset.name)")
    assert sorted(drawn) == sorted(f"{a}{' → ' if edge['dated'] else ' and '}{b}" for a, b, edge in found.edges)
    expect(page.locator(".edge.unlike")).to_have_count(sum(edge["correlation"] <= 0 for *_, edge in found.edges))
    if not found.edges:
        expect(page.locator("#graph-status")).to_contain_text("No pair reaches 0.999")
        return
    name = found.edges[0][0]
    page.locator(".cluster .name", has_text=name).click()
    expect(page.locator(".ranking a")).to_have_count(found.graph.degree(name))
    page.locator(".ranking a").last.click()
    expect(page.locator("#edge h2")).to_have_text(page.locator(".ranking a span").last.inner_text())


def test_among_91_painters_a_confusion_scrolls_to_its_cell_and_names_are_readable(museum, visit):
    page = visit(museum.report, "evaluation")
    truth, predicted = [*range(91), 3, 3, 88], [*range(91), 5, 5, 80]
    scored = {"classes": [f"Painter {n}" for n in range(91)], "truth": truth, "predicted": predicted}
    scored["works"] = [n % 80 for n in range(94)]
    page.evaluate("(scored) => render((data.evaluations[0] = { ...data.evaluations[0], ...scored }))", scored)
    page.get_by_role("link", name="Painter 88 taken for Painter 80").click()
    for part in (".mark", ".tops .chosen", ".lefts .chosen"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".lefts .chosen")).to_have_css("font-size", "12.5px")


def test_a_date_model_is_scored_in_years(museum, visit):
    page = visit(museum.report, "evaluation?task=year")
    expect(page.locator(".scores strong").first).to_have_text(re.compile(r"\d+ years"))
    expect(page.locator("aside .thumbnail").first).to_contain_text("Looks like")


def test_on_a_phone_every_screen_fits(front, visit):
    page = visit(front, "explore", viewport={"width": 360, "height": 720}, has_touch=True, is_mobile=True)
    work = page.evaluate("encodeURIComponent(idOf(79))")
    screens = ["explore?as=list&q=monet&from=1800", f"explore?work={work}", f"compare?a={work}", "painters"]
    screens += ["painters?name=de+Kooning", "influence", "influence?part=resemblance", "influence?part=styles"]
    screens += ["evaluation", "evaluation?task=year", *(f"audit?part={part}" for part in ("doubt", "copies", "date"))]
    waits = {"start": ".preset", f"ask?picture={work}": ".claim", f"detail?like={work}": ".handle", "send": ".choices"}
    for screen in screens + list(waits) * isinstance(front, str):
        page.evaluate("(screen) => go(`#${screen}`)", screen)
        page.wait_for_selector(waits.get(screen, "section"))
        too_wide = "[...document.querySelectorAll('html, section, dialog')].some((e) => e.scrollWidth > 360)"
        assert not page.evaluate(too_wide), screen
