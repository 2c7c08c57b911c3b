"""Both pages in headless Chromium. Every test also fails on a script's error or on any further request."""

import io
import shutil
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from textsmm.evaluation.description import corpus_facts
from textsmm.explorer.page import make_explorer
from textsmm.report import write_report

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
MARKUP = '</script><img src="x" onerror="document.title=1"><u>&amp;'
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")]


# Playwright keeps an event loop running, which other modules' tests must not meet.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    pages, faults = [], []

    def open_page(path, **options):
        def allow(route):
            if route.request.url == path.as_uri():
                route.continue_()
            else:
                faults.append(route.request.url)
                route.abort()

        pages.append(page := browser.new_page(**{"viewport": {"width": 1280, "height": 800}, **options}))
        page.route("**/*", allow)
        page.on("pageerror", lambda error: faults.append(error.message))
        # A request that the page's own policy stops shows only here.
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(path.as_uri())
        expect(page.locator("#waiting")).to_be_hidden(timeout=60_000)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="module")
def explorer(themed, tmp_path_factory):
    """The first document, its label, its id, its topic's name, a column's name and the title are markup."""
    collection, topics = themed
    labels = [MARKUP if label == "pets" else label for label in collection.columns["Label"]]
    collection = collection._replace(
        ids=[MARKUP, *collection.ids[1:]],
        texts=[f"Zebra {MARKUP} {'and so on ' * 99}the very end", *collection.texts[1:]],
        columns={"Label": labels, MARKUP: collection.columns["sent"]},
    )
    topics = topics.rename(1, MARKUP).rename(2, "Money").rename(3, "Space")
    path = tmp_path_factory.mktemp("explorer") / "page.html"
    make_explorer(collection, topics, MARKUP).save(path)
    return path


def free_point(page):
    """A document's id and text, and the place of its point on the screen, clear of names and other points."""
    expect(page.locator("#names .topic").first).to_be_visible()
    return page.evaluate("""() => {
        const { left, top } = $("map").getBoundingClientRect();
        for (const row of collection.rows) {
            const [x, y] = map.pixel(collection.x[row], collection.y[row]);
            if ([-2, 2].every((dx) => [-2, 2].every((dy) => map.find(x + dx, y + dy, 10).row === row)))
                return [collection.id[row], collection.text[row], left + x, top + y];
        }
    }""")


def colour_at(page, x, y):
    shot = page.screenshot(clip={"x": round(x), "y": round(y), "width": 1, "height": 1})
    return Image.open(io.BytesIO(shot)).convert("RGB").getpixel((0, 0))


def test_a_drawn_point_shows_its_opening_on_hover_and_its_text_on_a_click(visit, explorer):
    page = visit(explorer)
    name, text, x, y = free_point(page)
    assert np.ptp(colour_at(page, x, y)) > 40
    page.mouse.move(x, y)
    expect(page.get_by_role("tooltip")).to_contain_text(text[:60])
    page.mouse.click(x, y)
    expect(page.locator("#reader-id")).to_have_text(f"Document {name}")
    expect(page.locator("#reader-text")).to_have_text(text)
    page.keyboard.press("Escape")
    expect(page.locator("#reader")).to_be_hidden()


def test_search_lists_marks_and_lights_its_matches(visit, explorer, themed):
    page = visit(explorer)
    for query, words in [
        ("ROCKET moon", ["rocket", "moon"]),
        ('"cat dog"', ["cat dog"]),
        ("ock (", ["none"]),
    ]:
        page.get_by_role("searchbox").fill(query)
        expected = sum(all(word in text for word in words) for text in themed[0].texts[1:])
        expect(page.locator("#list-title")).to_have_text(f"{expected} documents match")
        assert page.evaluate("map.lit.source.data.x.length") == expected
        assert set(page.locator("#list mark").all_inner_texts()) == (set(words) if expected else set())


def test_choosing_a_topic_lists_its_documents_and_shares(visit, explorer, themed):
    page = visit(explorer)
    page.locator(".branch", has_text="Space").click()
    expect(page.locator("#topic-facts")).to_contain_text("Topic 3 · 40 documents (17%)")
    expect(page.locator("#share-note")).to_contain_text("100%, in 2022")
    page.get_by_role("button", name="Show more").click()
    assert sorted(page.locator("#list .opening").all_inner_texts()) == sorted(themed[0].texts[200:])

    page.locator("#filters button").click()
    page.wait_for_function("() => map.placed.filter(({ branch }) => branch.number).length === 3")
    name = page.locator("#names").get_by_text("Money").bounding_box()
    page.mouse.click(name["x"] + name["width"] / 2, name["y"] + name["height"] / 2)
    expect(page.locator("#topic-name")).to_have_text("Money")


def test_markup_stays_text_and_a_label_colours_and_filters(visit, explorer):
    page = visit(explorer)
    page.get_by_label("Colour by").select_option(label="Label")
    page.locator("#legend button", has_text=MARKUP).click()
    expect(page.locator("#list-title")).to_contain_text("120 documents")
    page.get_by_role("searchbox").fill("zebra <img")
    expect(page.locator("#list li")).to_have_count(1)
    expect(page.locator("#list .opening")).to_contain_text(MARKUP)
    page.locator("#list button").click()
    expect(page.locator("#reader-text")).to_contain_text("the very end")
    for part in (
        "h1",
        "#colour",
        "#tree",
        "#names",
        "#filters",
        "#reader-id",
        "#reader-facts",
        "#reader-text",
    ):
        expect(page.locator(part)).to_contain_text(MARKUP)
    assert page.locator("img, u").count() == 0
    assert page.title() == f"Topics of {MARKUP}"


def test_the_map_pans_and_zooms_and_its_names_never_overlap(visit, explorer):
    page = visit(explorer)
    _, _, x, y = free_point(page)
    scale, centre = page.evaluate("[map.scale, map.centre]")
    page.mouse.move(x, y)
    page.mouse.wheel(0, -200)
    page.wait_for_function("(before) => map.scale > 1.2 * before", arg=scale)
    page.get_by_label("Show the whole map").click()
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y, steps=4)
    page.mouse.up()
    page.wait_for_function("(before) => map.centre[0] < before - 0.01", arg=centre[0])
    expect(page.locator("#reader")).to_be_hidden()

    for _ in range(3):
        page.get_by_label("Zoom out").click()
    boxes = page.evaluate("""async () => {
        await new Promise(requestAnimationFrame);
        return [...$("names").children].filter((name) => name.style.visibility === "visible").map((name) => {
            const text = new Range();
            text.selectNodeContents(name);
            return text.getBoundingClientRect().toJSON();
        });
    }""")
    assert len(boxes) >= 2
    for a, b in combinations(boxes, 2):
        beside = min(a["right"], b["right"]) <= max(a["left"], b["left"])
        assert beside or min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"])


def test_a_phone_taps_and_pinches_in_the_dark(visit, explorer):
    page = visit(explorer, color_scheme="dark", **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert max(colour_at(page, 3, 3)) < 50
    name, _, x, y = free_point(page)
    page.touchscreen.tap(x, y)
    expect(page.locator("#reader-id")).to_have_text(f"Document {name}")
    page.get_by_role("button", name="Close").tap()
    scale, device = page.evaluate("map.scale"), page.context.new_cdp_session(page)
    for kind, gap in [("touchStart", 20), *(("touchMove", gap) for gap in range(30, 90, 10))]:
        fingers = [{"x": 195 - gap, "y": 250}, {"x": 195 + gap, "y": 250}]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function("(before) => map.scale > 1.2 * before", arg=scale)
    page.locator(".branch", has_text="Money").tap()
    expect(page.locator("#topic-name")).to_be_in_viewport()


def test_a_notebook_shows_it_in_a_frame(visit, themed, tmp_path):
    (path := tmp_path / "notebook.html").write_text(
        '<meta charset="utf-8">' + make_explorer(*themed, "notes")._repr_html_(), encoding="utf-8"
    )
    frame = visit(path).frame_locator("iframe")
    expect(frame.locator("#names .topic").first).to_be_visible(timeout=60_000)
    expect(frame.locator("#waiting")).to_be_hidden(timeout=60_000)


@pytest.fixture(scope="module")
def report(planted, assess, tmp_path_factory):
    dataset, vectors, basis = planted((MARKUP, "b", "c"), text=f"{MARKUP} {'and so on ' * 99}the very end")
    results = [assess(name, dataset, vectors, basis) for name in ("first", "second")]
    return write_report(results, corpus_facts(dataset, "notes"), tmp_path_factory.mktemp("report"))


def test_the_report_is_readable_on_a_phone_in_the_dark(visit, report):
    page = visit(report, color_scheme="dark", **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert max(colour_at(page, 3, 3)) < 50
    verdict = page.locator("td", has_text="not significant")
    verdict.evaluate("(cell) => scrollTo(0, cell.getBoundingClientRect().top - 100)")
    expect(verdict).to_be_in_viewport(ratio=0.99)
    shrinkage = page.locator("picture img").evaluate_all("(all) => all.map((i) => i.width / i.naturalWidth)")
    assert len(shrinkage) == 3 and min(shrinkage) > 0.9


def test_the_reports_documents_open_and_its_map_names_the_classes(visit, report):
    page = visit(report)
    document = page.locator(".model[open] details.document").first
    document.locator("summary").click()
    expect(document.locator("p")).to_be_visible()
    expect(document.locator("p")).to_contain_text(f"{MARKUP} {'and so on ' * 99}the very end")
    expect(page.locator(".model[open] .map-names").first.get_by_text("b", exact=True)).to_be_visible()
    assert page.locator("img[src=x], u").count() == 0


def test_the_reports_links_work_in_a_frame_like_mlflows(visit, report, tmp_path):
    (path := tmp_path / "mlflow.html").write_text(
        '<iframe sandbox="allow-scripts" width=1000 height=600></iframe>'
    )
    page = visit(path)
    show = "(frame, html) => { frame.src = URL.createObjectURL(new Blob([html], { type: 'text/html' })) }"
    page.locator("iframe").evaluate(show, report.read_text(encoding="utf-8"))
    frame = page.frame_locator("iframe")
    expect(frame.locator(".model[open] .map-names > *").first).to_be_visible()
    frame.get_by_role("link", name="Each model").click()
    expect(frame.locator("#models")).to_be_in_viewport()
