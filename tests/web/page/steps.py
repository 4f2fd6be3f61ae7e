"""What a user does on the page, and what the service says that it should show."""

import csv

from playwright.sync_api import expect

TEXT = (
    "🙂👨‍👩‍👧 He absorbed the costs for the accident.\n\n"
    "Rumours flooded the café, and 𝒶 grief gnawed at the town in silence. The dog ate its food."
)
IMAGES = [
    "Grief gnawed at the fishermen.",
    "Rumours flooded the town.",
    "Her support evaporated.",
    "The papers buried the news.",
    "A fragile hope blossomed.",
    "The old quarrel haunts them.",
    "Critics attacked the plan.",
    "Prices soared.",
]
# Each metaphor begins one of the reader's blocks, which are far taller than the browser guesses.
SPEECH = "".join(f"{image}\n\n" + "The dog ate its food and slept.\n\n" * 57 for image in IMAGES)
PHONE = {"width": 390, "height": 720}

# Whether the chosen word and its scores are what the window shows at their places, once it is calm.
IS_IN_VIEW = """async () => {
  for (let frame = 0; frame < 6; frame++) await new Promise(requestAnimationFrame);
  return [...document.querySelectorAll(".chosen, #word .value")].map((node) => {
    const { x, y, width, height } = node.getClientRects()[0];
    return document.elementFromPoint(x + width / 2, y + height / 2) === node;
  }).filter(Boolean).length === 1 + document.querySelectorAll("#word .value").length;
}"""


def press(page, name):
    page.get_by_role("button", name=name).click()


def box(page):
    return page.get_by_label("Text", exact=True)


def submit(page, text=TEXT):
    box(page).fill(text)
    press(page, "Find metaphors")


def wait_for_result(page):
    expect(page.get_by_role("status")).to_contain_text("word")


def read(page, text=TEXT):
    submit(page, text)
    wait_for_result(page)


def open_file(page, name, content):
    page.locator("#file").set_input_files({"name": name, "mimeType": "", "buffer": content})


def expect_alert(page, *words):
    for part in words:
        expect(page.get_by_role("alert")).to_contain_text(part)


def choose(page, word):
    """The facts on that word's card, by field."""
    page.locator("#reader").get_by_text(word, exact=True).first.click()
    facts = page.locator("#word div").all()
    return {f.get_attribute("data-field"): f.locator(".value").inner_text() for f in facts}


def shaded(page):
    return page.locator("#reader .metaphor").all_text_contents()


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    assert download.value.path().read_bytes().startswith(b"\xef\xbb\xbf")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def words_of(server, text=TEXT, **fields):
    sentences = server.detect(text=text, **fields)["documents"][0]["sentences"]
    tokens = [token for s in sentences for token in s["tokens"] if token["pos"] != "PUNCT"]
    return [token for token in tokens if any(map(str.isalnum, token["text"]))]


def metaphors_of(server, text=TEXT, **fields):
    return [word for word in words_of(server, text, **fields) if word["metaphor"]]


def texts(words):
    return [word["text"] for word in words]
