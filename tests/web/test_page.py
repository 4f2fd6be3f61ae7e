"""The page, in a real Chromium against the real server."""

import csv
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from benchmarks.screenshot import open_chromium
from metaphorist.tokens import CONTENT_POS

TEXT = (
    "🙂👨‍👩‍👧 He absorbed the costs for the accident.\n\n"
    "Rumours flooded the café, and 𝒶 grief gnawed at the town in silence. The dog ate its food."
)

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(program):
    program("chromium")
    with open_chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a server's page. Script errors, policy violations and other hosts fail the test."""
    faults = []

    def open_page(server):
        page = stack.enter_context(browser.new_page())
        page.on("pageerror", faults.append)
        page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m))
        page.on("request", lambda r: server.url in r.url or faults.append(r))
        page.goto(server.url)
        return page

    with ExitStack() as stack:
        yield open_page
    assert not faults


@pytest.fixture
def page(visit, server):
    return visit(server)


def submit(page, text=TEXT):
    page.get_by_label("Text", exact=True).fill(text)
    page.get_by_role("button", name="Find metaphors").click()


def wait_for_result(page):
    expect(page.get_by_role("status")).to_contain_text("words")


def read(page, text=TEXT):
    submit(page, text)
    wait_for_result(page)


def shaded(page):
    return page.locator("#reader .metaphor").all_text_contents()


def words_of(server, text=TEXT, **fields):
    sentences = server.detect(text=text, **fields)["documents"][0]["sentences"]
    return [token for s in sentences for token in s["tokens"] if token["pos"] != "PUNCT"]


def metaphors_of(server, text=TEXT, **fields):
    return [word for word in words_of(server, text, **fields) if word["metaphor"]]


def texts(words):
    return [word["text"] for word in words]


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    assert download.value.path().read_bytes().startswith(b"\xef\xbb\xbf")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_shades_what_the_service_finds_and_keeps_the_text(page, server):
    read(page)
    metaphors, words = metaphors_of(server), words_of(server)
    assert "absorbed" in shaded(page)
    assert shaded(page) == texts(metaphors)
    assert page.locator("#reader").text_content() == TEXT
    assert page.locator("#density").inner_text() == f"{len(metaphors) / len(words):.1%}"


def test_likelier_metaphors_are_darker(page, server):
    read(page)
    page.get_by_label("Threshold").fill("0.01")
    colours = page.locator("#reader .metaphor").evaluate_all(
        "spans => spans.map(span => getComputedStyle(span).backgroundColor)"
    )
    opacities = [float(colour.partition("/")[2].strip(" )") or 1) for colour in colours]
    probabilities = [word["probability"] for word in metaphors_of(server, threshold=0.01)]
    ordered = [opacity for _, opacity in sorted(zip(probabilities, opacities, strict=True))]
    assert ordered == sorted(ordered)
    assert ordered[0] < ordered[-1]


def test_filters_act_without_the_service(page, server):
    read(page)
    page.context.set_offline(True)
    for threshold in (0.9, 0.5, 0.05):
        page.get_by_label("Threshold").fill(str(threshold))
        metaphors = metaphors_of(server, threshold=threshold)
        assert shaded(page) == texts(metaphors)

    page.get_by_label("Content words only").check()
    content = [word for word in metaphors if word["pos"] in CONTENT_POS]
    total = sum(word["pos"] in CONTENT_POS for word in words_of(server))
    assert shaded(page) == texts(content)
    assert page.locator("#counts").inner_text() == f"{len(content)} of {total} content words"

    ranked = sorted(content, key=lambda word: -word["novelty"])
    assert page.locator("#novel b").all_text_contents() == texts(ranked[:8])
    least = int(ranked[0]["novelty"] * 100) / 100
    page.get_by_label("Least novelty").fill(str(least))
    assert shaded(page) == texts(word for word in content if word["novelty"] >= least)
    page.locator("#novel button").first.click()
    assert page.locator(".chosen").inner_text() == ranked[0]["text"]


def test_verb_shows_its_subject_and_object(page):
    read(page)
    page.locator("#reader").get_by_text("absorbed", exact=True).click()
    for place in ("#reader [data-role={}]", "#word [data-role={}] dd"):
        assert page.locator(place.format("subject")).text_content() == "He"
        assert page.locator(place.format("object")).text_content() == "costs"
    page.locator("#reader").get_by_text("accident", exact=True).click()
    assert page.locator("[data-role]").count() == 0


def test_works_by_keyboard_alone(page):
    def tab_to(element_id):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.id") == element_id:
                return
        pytest.fail(f"Tab does not reach {element_id}")

    tab_to("text")
    page.keyboard.insert_text("He absorbed the costs.")
    page.keyboard.press("Control+Enter")
    wait_for_result(page)
    tab_to("threshold")
    page.keyboard.press("Home")
    assert page.locator("#threshold-value").inner_text() == "0.01"
    tab_to("reader")
    moves = [("ArrowDown", shaded(page)[0]), ("End", "costs"), ("ArrowLeft", "the")]
    for key, word in [*moves, ("Home", "He"), ("ArrowRight", "absorbed")]:
        page.keyboard.press(key)
        assert page.locator(".chosen").inner_text() == word
    tab_to("save-words")
    with page.expect_download():
        page.keyboard.press("Enter")


def test_other_model_brings_its_own_threshold(page, server):
    read(page)
    page.get_by_label("Threshold").fill("0.99")
    page.get_by_label("Model").select_option("bilstm-crf")
    expect(page.locator("#version")).to_contain_text("bilstm-crf")
    assert shaded(page) == texts(metaphors_of(server, model="bilstm-crf"))


def test_csv_of_a_dropped_file_points_into_that_file(page, server):
    text = TEXT.replace("\n", "\r\n")
    transfer = page.evaluate_handle(
        "s => { const t = new DataTransfer(); t.items.add(new File([s], 'a.txt')); return t }",
        text,
    )
    page.dispatch_event("header", "drop", {"dataTransfer": transfer})
    wait_for_result(page)
    assert texts(downloaded(page, "Shaded words")) == shaded(page)
    assert [
        (
            row["text"],
            int(row["start"]),
            int(row["end"]),
            float(row["probability"]),
            row["metaphor"],
        )
        for row in downloaded(page, "All words")
    ] == [
        (
            word["text"],
            word["start"],
            word["end"],
            word["probability"],
            str(word["metaphor"]).lower(),
        )
        for word in words_of(server, text)
    ]


def test_markup_and_formulas_stay_text(page):
    text = '=SUM(A1) +1 ＝2 @user said "<img src=x onerror=alert(1)>" -2 <b>bold</b> &amp;'
    read(page, text)
    assert page.locator("#reader").text_content() == text
    assert page.locator("#result img, #reader b").count() == 0
    cells = [cell for row in downloaded(page, "All words") for cell in row.values()]
    assert "'@user" in cells
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@＝"))]


def test_asks_for_the_api_key_and_shows_refusals(visit, start_server):
    page = visit(start_server("--max-body-bytes", "1000", env={"METAPHORIST_API_KEY": "the-key"}))
    expect(page.get_by_role("alert")).to_contain_text("needs its API key")
    page.get_by_label("API key").fill("another")
    submit(page)
    expect(page.get_by_role("alert")).to_contain_text("is wrong")
    page.get_by_label("API key").fill("the-key")
    read(page)
    expect(page.get_by_role("alert")).to_be_hidden()
    submit(page, TEXT * 20)
    expect(page.get_by_role("alert")).to_contain_text("limit")
    expect(page.locator("#result")).to_be_hidden()


def test_names_what_is_wrong_with_an_input(page):
    submit(page, " ")
    expect(page.get_by_role("alert")).to_contain_text("no text")
    file = {"name": "old.txt", "mimeType": "text/plain", "buffer": "café".encode("cp1252")}
    page.locator("#file").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("old.txt is not UTF-8")
    read(page, "?!")
    assert page.locator("#counts").inner_text() == "0 of 0 words"
    page.context.set_offline(True)
    submit(page)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


def test_shows_all_of_twenty_thousand_words(page):
    text = "He absorbed the costs, and the prices soared again today.\n" * 1999 + "An end " * 5
    page.get_by_label("Model").select_option("bilstm-crf")
    page.locator("#file").set_input_files(
        {"name": "long.txt", "mimeType": "text/plain", "buffer": text.encode()}
    )
    expect(page.get_by_role("status")).to_have_text("Read 20,000 words.")
    assert page.locator("#reader").text_content() == text
    page.locator("#reader").press("End")
    expect(page.locator(".chosen")).to_have_text("end")
    expect(page.locator(".chosen")).to_be_in_viewport()
