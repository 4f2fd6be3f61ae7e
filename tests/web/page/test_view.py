"""Getting to a word: by keyboard, on a phone, in Firefox and on paper."""

import json

import pypdfium2
import pytest
from playwright.sync_api import expect

from tests.web.page.firefox import open_firefox
from tests.web.page.steps import (
    IS_IN_VIEW,
    PHONE,
    SPEECH,
    choose,
    open_file,
    read,
    shaded,
    wait_for_result,
)


def test_works_by_keyboard_alone(page):
    def tab_to(element_id):
        for _ in range(40):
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


def test_shows_all_of_twenty_thousand_words(page):
    text = "He absorbed the costs, and the prices soared again today.\n" * 1999 + "An end " * 5
    page.get_by_label("Model").select_option("bilstm-crf")
    open_file(page, "long.txt", text.encode())
    expect(page.get_by_role("status")).to_have_text("Read 20,000 words.")
    assert page.locator("#reader").text_content() == text
    page.locator("#reader").press("End")
    expect(page.locator(".chosen")).to_have_text("end")
    expect(page.locator(".chosen")).to_be_in_viewport()


def test_a_jump_by_keyboard_moves_the_focus_to_the_word(page):
    read(page)
    entry = page.locator("#novel button").first
    entry.press("Enter")
    assert page.locator("#reader span:focus").inner_text() == entry.locator("b").inner_text()
    page.keyboard.press("Home")
    assert page.locator("#reader span:focus").inner_text() == page.locator(".chosen").inner_text()
    page.keyboard.press("Escape")
    expect(page.locator("#reader")).to_be_focused()


def test_on_a_phone_a_tap_or_a_jump_shows_the_word_and_its_scores(visit, server):
    page = visit(server, viewport=PHONE, has_touch=True, is_mobile=True)
    read(page, SPEECH)
    page.locator("#reader span").first.tap()
    assert page.evaluate(IS_IN_VIEW)
    entries = page.locator("#novel button").all()
    assert len(entries) > 5
    for entry in entries:
        entry.tap()
        assert page.locator(".chosen").inner_text() == entry.locator("b").inner_text()
        assert page.evaluate(IS_IN_VIEW)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize("width", [390, 1280])
def test_a_long_word_is_not_broken_on_its_card(visit, server, width):
    page = visit(server, viewport={"width": width, "height": 720})
    read(page, "The government shouldered responsibilities.")
    assert choose(page, "shouldered")["subject"] == "government"
    lines = page.locator("#verdict b, #word .value").evaluate_all(
        """nodes => nodes.map((node) => {
          const range = new Range();
          range.selectNodeContents(node);
          return range.getClientRects().length;
        })"""
    )
    assert set(lines) == {1}


def test_a_jump_in_firefox_shows_and_focuses_the_word(program, server, tmp_path, wait_until):
    with open_firefox(program("firefox-esr"), tmp_path, viewport=PHONE) as tab:
        tab.visit(server.url)
        wait_until(lambda: tab.evaluate("document.getElementById('model').value"))
        tab.evaluate(f"document.getElementById('text').value = {json.dumps(SPEECH)}")
        tab.click("button.primary")
        count = wait_until(lambda: tab.evaluate("document.querySelectorAll('#novel li').length"))
        assert count > 5
        for number in range(1, count + 1):
            entry = f"#novel li:nth-child({number})"
            tab.click(entry)
            assert tab.evaluate(f"({IS_IN_VIEW})()")
            word = tab.evaluate(f"document.querySelector('{entry} b').textContent")
            assert tab.evaluate("document.activeElement.textContent") == word


def test_prints_the_whole_text(page):
    read(page, SPEECH)
    choose(page, "dog")
    sheets = pypdfium2.PdfDocument(page.pdf())
    printed = "".join(sheet.get_textpage().get_text_bounded() for sheet in sheets)
    assert "".join(SPEECH.split()) in "".join(printed.split())
