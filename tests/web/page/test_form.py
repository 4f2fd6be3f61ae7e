"""The text box, files, and what the page says when the service does not answer."""

import io

import pypdfium2
import pytest
from playwright.sync_api import expect

from tests.web.page.steps import (
    TEXT,
    box,
    downloaded,
    expect_alert,
    open_file,
    press,
    read,
    shaded,
    submit,
    wait_for_result,
)


def blank_pdf():
    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    document.new_page(200, 200)
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize("name", ["empty.txt", "scan.pdf"])
def test_a_file_without_text_leaves_the_text_and_its_result(page, name):
    read(page)
    open_file(page, name, blank_pdf() if name == "scan.pdf" else b"")
    expect_alert(page, name)
    assert box(page).input_value() == TEXT
    assert "absorbed" in shaded(page)
    expect(page.locator("#stale")).to_be_hidden()


def test_a_text_comes_back_after_the_example_and_a_file(page):
    box(page).fill("My own words.")
    press(page, "Try an example")
    expect(box(page)).not_to_have_value("My own words.")
    page.keyboard.press("Control+z")
    assert box(page).input_value() == "My own words."

    press(page, "Try an example")
    open_file(page, "a.txt", b"Prices soared.")
    expect(box(page)).to_have_value("Prices soared.")
    box(page).fill("Prices soared, I typed.")
    for text in ("My own words.", "Prices soared, I typed."):
        press(page, "Bring back my text")
        assert box(page).input_value() == text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("old.txt", "Rumours flooded the café.".encode("cp1252")),
        ("saved.html", "<script>x()</script><p>Rumours <i>flooded</i> the café.</p>".encode()),
        ("note.rtf", rb"{\rtf1\ansi Rumours flooded the caf\'e9.}"),
        ("film.srt", "1\n00:00:01,000 --> 00:00:02,000\nRumours flooded the café.\n".encode()),
    ],
)
def test_opens_a_file_through_the_services_readers(page, name, content):
    open_file(page, name, content)
    wait_for_result(page)
    assert page.locator("#reader").text_content().strip() == "Rumours flooded the café."


def test_opens_a_pdf(page):
    with page.context.new_page() as other:
        other.set_content("<p>Rumours flooded the town.</p>")
        open_file(page, "printed.pdf", other.pdf())
    wait_for_result(page)
    assert "flooded" in shaded(page)


def test_the_rows_of_a_table_stay_documents_of_their_own(page):
    rows = {"<b>a</b>": "🙂 Prices soared", "b": "", "c": "Rumours flooded the town"}
    table = "id,text\n" + "".join(f"{key},{text}\n" for key, text in rows.items())
    open_file(page, "posts.csv", table.encode())
    wait_for_result(page)
    words = downloaded(page, "All words")
    assert {word["document"] for word in words} == {"<b>a</b>", "c"}
    for word in words:
        assert rows[word["document"]][int(word["start"]) : int(word["end"])] == word["text"]
    assert page.locator("#reader cite").first.get_attribute("data-id") == "<b>a</b>"


def test_asks_which_column_has_the_text_and_names_what_it_left_out(page):
    records = ['{"before": "Prices soared.", "after": "Prices sank."}'] * 2 + ['{"after": ']
    open_file(page, "pairs.jsonl", "\n".join(records).encode())
    expect_alert(page, "Which column")
    page.get_by_role("button", name="after", exact=True).click()
    wait_for_result(page)
    assert page.locator("#reader").text_content() == "Prices sank." * 2
    expect(page.locator("#warnings")).to_contain_text("Line 3")


def test_a_dropped_folder_gets_the_command_for_one(page, tmp_path):
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 30, "data": data})
    expect_alert(page, "metaphorist detect FOLDER")


def test_a_result_is_marked_stale_while_the_text_differs(page):
    read(page)
    notice = page.get_by_text("out of date")
    expect(notice).to_be_hidden()
    box(page).press("x")
    expect(notice).to_be_visible()
    box(page).press("Backspace")
    expect(notice).to_be_hidden()
    box(page).fill("Prices soared.")
    press(page, "Update it")
    expect(notice).to_be_hidden()
    assert page.locator("#reader").text_content() == "Prices soared."


def test_names_what_is_wrong_with_a_text(page):
    submit(page, " ")
    expect_alert(page, "no text")
    read(page, "?!")
    assert page.locator("#counts").inner_text() == "0 of 0 words"
    box(page).evaluate("box => { box.hidden = true; box.value = 'Prices soared. '.repeat(4e5) }")
    press(page, "Find metaphors")
    expect_alert(page, "6.0 MB", "limit of 5.2 MB", "in parts", "metaphorist detect")


def test_asks_for_the_api_key(visit, start_server):
    page = visit(start_server(env={"METAPHORIST_API_KEY": "the-key"}))
    expect_alert(page, "needs its API key")
    page.get_by_label("API key").fill("another")
    submit(page)
    expect_alert(page, "is wrong")
    page.get_by_label("API key").fill("the-key")
    read(page)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_says_what_to_do_when_the_service_hangs_is_full_or_stops(visit, stage):
    stage = stage(queue_bytes=1)
    page = visit(stage.server)
    page.clock.install()
    submit(page, "HOLD")
    stage.wait_for("metaphorist_queue_requests", 1)
    page.clock.fast_forward(11_000)
    expect(page.get_by_role("status")).to_contain_text("cancel and try again")
    press(page, "Cancel")
    expect(page.get_by_role("status")).to_have_text("Cancelled.")
    stage.wait_for("metaphorist_queue_requests", 0)

    other = stage.queue("Another text.")
    submit(page)
    expect_alert(page, "busy", "try again")
    stage.release()
    other.read()
    stage.wait_for("metaphorist_queue_requests", 0)
    read(page)

    stage.server.process.terminate()
    stage.server.process.wait()
    submit(page)
    expect_alert(page, "cannot be reached", "metaphorist serve")
    assert box(page).input_value() == TEXT


def test_the_api_link_opens_readable_docs(page):
    with page.expect_popup() as popup:
        page.get_by_role("link", name="API").click()
    expect(popup.value.get_by_role("heading", name="/detect").first).to_be_visible()
