"""The shaded text, the filters, the chosen word's card and the downloads."""

import pytest
from playwright.sync_api import expect

from metaphorist.fields import FIELDS
from metaphorist.tokens import CONTENT_POS
from tests.web.page.steps import (
    IMAGES,
    TEXT,
    choose,
    downloaded,
    metaphors_of,
    press,
    read,
    shaded,
    texts,
    wait_for_result,
    words_of,
)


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
    least = round(ranked[0]["novelty"] - 0.01, 2)
    page.get_by_label("Least novelty").fill(str(least))
    assert shaded(page) == texts(word for word in content if word["novelty"] >= least)
    page.locator("#novel button").first.click()
    assert page.locator(".chosen").inner_text() == ranked[0]["text"]


def test_verb_shows_its_subject_and_object(page):
    read(page)
    page.locator("#reader").get_by_text("absorbed", exact=True).click()
    for place in ("#reader [data-role={}]", "#word [data-role={}] .value"):
        assert page.locator(place.format("subject")).text_content() == "He"
        assert page.locator(place.format("object")).text_content() == "costs"
    page.locator("#reader").get_by_text("accident", exact=True).click()
    assert page.locator("[data-role]").count() == 0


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


def test_a_word_stays_when_the_least_novelty_is_the_one_listed_for_it(page):
    read(page, " ".join(IMAGES))
    entries = [page.locator(f"#novel {part}").all_text_contents() for part in ("b", ".number")]
    assert len(entries[0]) > 5
    for word, novelty in zip(*entries, strict=True):
        page.get_by_label("Least novelty").fill(str(float(novelty)))
        assert word in shaded(page)


@pytest.mark.parametrize("name", ["kind", "domain"])
def test_shows_and_filters_by_a_class(page, server, name):
    text = "Critics attacked the plan, and rumours flooded the town. He ran like a frightened deer."
    metaphors = metaphors_of(server, text, threshold=0.05)
    values = {word[name] for word in metaphors} - {None}
    read(page, text)
    page.get_by_label("Threshold").fill("0.05")
    underlined = page.locator("#reader .metaphor[data-kind=direct]").all_text_contents()
    assert underlined == texts(word for word in metaphors if word["kind"] == "direct")
    assert len(values) > 1
    for value in values:
        page.get_by_role("combobox", name=FIELDS[name].label).select_option(value)
        assert shaded(page) == texts(word for word in metaphors if word[name] == value)
        assert choose(page, shaded(page)[0])[name] == value


def test_a_listed_domain_is_shown_alone_and_then_with_the_others(page):
    read(page, "Critics attacked the plan, and rumours flooded the town.")
    before = shaded(page)
    press(page, "water 1")
    assert shaded(page) == ["flooded"] != before
    page.keyboard.press("Enter")
    assert shaded(page) == before


def test_every_figure_and_control_is_explained(page):
    read(page)
    facts = choose(page, "flooded")
    assert {"probability", "novelty", "domain"} <= facts.keys()
    assert page.locator("#word .note").all_inner_texts() == [FIELDS[name].help for name in facts]
    assert choose(page, "for")["pos"] == "preposition"
    for control in page.locator("input:visible, select:visible").all():
        note = page.locator(f"#{control.get_attribute('aria-describedby')}")
        assert note.is_visible()
        assert len(note.inner_text().split()) > 3


def test_a_literal_word_has_no_novelty_kind_or_domain(page):
    read(page)
    assert "novelty" in choose(page, "absorbed")
    assert choose(page, "dog").keys() == {"pos", "probability"}
    assert "literal" in page.locator("#verdict").inner_text()


def test_the_selection_can_be_reproduced_from_either_csv(page, server):
    text = " ".join(IMAGES)
    read(page, text)
    page.get_by_label("Threshold").fill("0.2")
    page.get_by_label("Least novelty").fill("0.3")
    page.get_by_label("Content words only").check()
    page.get_by_role("combobox", name="Source domain").select_option("water")
    chosen, every = downloaded(page, "Shaded words"), downloaded(page, "All words")
    assert chosen == [row for row in every if row["shaded"] == "true"]
    row = chosen[0]
    assert FIELDS.keys() <= row.keys()
    assert (row["least_novelty"], row["content_words_only"]) == ("0.3", "true")
    again = metaphors_of(
        server,
        text,
        model=row["model"],
        threshold=float(row["threshold"]),
        line_per_sentence=row["line_per_sentence"] == "true",
    )
    assert (
        texts(chosen)
        == shaded(page)
        == texts(
            word
            for word in again
            if word["domain"] == row["only_domain"]
            and word["novelty"] >= float(row["least_novelty"])
        )
    )
    for name in ("novelty", "kind", "domain"):
        expected = [str(word[name] or "") for word in words_of(server, text, threshold=0.2)]
        assert [row[name] for row in every] == expected
