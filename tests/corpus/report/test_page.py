"""The report, in a real Chromium."""

import csv
import json
import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from metaphorist.cli import main
from metaphorist.corpus.report import concordance

MARKUP = '</script><img src=x onerror=alert(1)>&"'
SENTENCES = {
    "Red": "We fight inflation. 🙂 𝒶 Prices didn't soar. ",
    "Blue": "We build the economy. The flood rose. ",
}

expect.set_options(timeout=30_000)


def write_report(folder, records, *options):
    (folder / "a.jsonl").write_text("\n".join(map(json.dumps, records)), "utf-8")
    words = [folder / "a.jsonl", "--output", folder / "out", "--model", "bilstm-crf", *options]
    assert main(["detect", *map(str, words), "--threshold", "0"]) == 0
    return folder / "out"


def speeches():
    return [
        {"text": text * (2 + n % 3) + "The economy sleeps.", "party": party, "year": 1990 + n}
        for party, text in SENTENCES.items()
        for n in (0, 1, 2, 3, 4, 5, 6, 10, 11, 12, 13, 14)
    ]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    options = ["--group-by", "party", "--group-by", "year", "--topic", "economy=economy,inflation"]
    return write_report(tmp_path_factory.mktemp("report"), speeches(), *options)


@pytest.fixture
def visit(browser):
    """Script errors, policy violations and requests for any other file fail the test."""
    faults = []
    with browser.new_page() as page:
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda r: r.url.endswith("/report.html") or faults.append(r))

        def open_report(folder):
            page.goto((folder / "report.html").as_uri())
            return page

        yield open_report
    assert not faults


def test_it_opens_with_findings_and_ends_with_methods(visit, results):
    page = visit(results)
    headings = page.locator("h2").all_inner_texts()
    assert (headings[0], headings[-1]) == ("Findings", "Methods")
    finding = page.locator(".findings li", has_text="Metaphors of war").first.inner_text()
    assert "are commoner in Red than in Blue: 75.0 against 0 per 100 mentions." in finding
    assert "Strong evidence" in finding
    assert "36 uses in 12 of 12 documents (fight 36)" in finding
    assert "No difference was found" in page.inner_text("#findings")
    methods = page.inner_text("#methods")
    assert "24 documents" in methods
    assert "(economy: economy, inflation)" in methods


def test_every_count_leads_to_as_many_sentences(visit, results):
    page = visit(results)
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    pairs = page.locator("a[href^='#sentences?']").evaluate_all(
        """links => links.filter(link => !link.closest('#sentences')).map(link => {
            link.dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true}));
            const count = document.getElementById('count');
            return [link.ariaLabel ?? link.textContent, count.textContent];
        })"""
    )
    checked = 0
    for label, count in pairs:
        if stated := re.search(r"(^|, )([\d,]+)( uses?| metaphors?)?$", label):
            assert count.startswith(f"{stated[2]} metaphor"), label
            checked += 1
    assert checked > 50


def test_sentences_are_searched_by_lemma_domain_topic_and_group(visit, results):
    with (results / "metaphors.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    page = visit(results)

    def expect_count(**wanted):
        count = sum(wanted.items() <= row.items() for row in rows)
        assert count
        expect(page.locator("#count")).to_have_text(re.compile(f"^{count} metaphors in"))

    page.get_by_role("searchbox", name="Lemma").fill("SOA*")
    expect_count(lemma="soar")
    first = page.locator("#results li").first
    expect(first.locator("mark")).to_have_text("soar")
    expect(first).to_contain_text("Prices didn't soar.")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#results li")).to_have_count(36)
    page.get_by_role("button", name="Clear").click()
    expect_count()
    page.locator("[name=topic]").select_option("economy")
    expect_count(topics="economy")
    page.get_by_role("combobox", name="party").select_option("Blue")
    expect_count(topics="economy", party="Blue")
    page.locator("[name=domain]").select_option("building")
    page.reload()
    expect_count(topics="economy", party="Blue", domain="building")


def test_a_link_scrolls_to_its_sentences_and_back_returns(visit, results):
    page = visit(results)
    link = page.locator(".findings a").first
    link.click()
    expect(page.locator("#count")).to_be_in_viewport()
    page.go_back()
    expect(link).to_be_in_viewport()


def test_the_figures_fit_a_phone_and_are_saved_beside_it(visit, results):
    page = visit(results)
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    boxes = page.locator("svg, svg text").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().toJSON())"
    )
    assert all(box["left"] >= 0 and box["right"] <= 320 and box["height"] > 7 for box in boxes)
    files = {path.name for path in results.glob("*.svg")}
    assert set(re.findall(r"Saved as (\S+)\.", page.inner_text("main"))) == files
    assert {"density.svg", "domains-economy-by-party.svg", "domains-by-year.svg"} < files
    for name in files:
        assert ElementTree.parse(results / name).getroot().tag == "{http://www.w3.org/2000/svg}svg"


def test_the_line_does_not_cross_years_without_data(visit, tmp_path):
    plot = visit(write_report(tmp_path, speeches(), "--group-by", "year")).locator("#density svg")
    assert plot.first.locator("circle").count() == 12
    assert plot.first.locator(".trend").count() == 6 + 4


def test_users_text_stays_text(visit, tmp_path):
    (tmp_path / "own.csv").write_text('lemma,domain\nfight,"<x y>&""war"\n')
    records = [
        {"id": f"{MARKUP}{n}", MARKUP: group, "text": f"{text} 1 <!-- {MARKUP} \x01 now."}
        for group, text in ((f"{MARKUP}\x01", SENTENCES["Red"] * 3), ("", "Oh."), ("Blue", "Oh."))
        for n in range(10)
    ]
    options = ["--group-by", MARKUP, "--topic", "<img>=inflation"]
    results = write_report(tmp_path, records, *options, "--domains", tmp_path / "own.csv")
    page = visit(results)
    page.locator(".findings a").first.click()
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
    assert f"Density by {MARKUP}" in page.inner_text("main")
    assert '<x y>&"war, as in fight' in page.inner_text("#findings")
    expect(page.locator("#results .source").first).to_contain_text(MARKUP)
    for path in results.glob("*.svg"):
        assert not [e for e in ElementTree.parse(path).iter() if e.tag.endswith("img")]


def test_a_corpus_past_the_limit_gets_a_sample_and_says_so(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(concordance, "MAX_METAPHORS", 500)
    monkeypatch.setattr(concordance, "SAMPLED_METAPHORS", 200)
    records = [*speeches(), {"text": "A behemoth.", "party": "Red"}]
    page = visit(write_report(tmp_path, records))
    expect(page.locator("#sentences")).to_contain_text("This page holds a random sample of")
    assert 80 < int(page.inner_text("#count").split()[0]) < 200
    page.get_by_role("searchbox", name="Lemma").fill("behemoth")
    expect(page.locator("#count")).to_have_text("1 metaphor in 1 document, in the sample.")


def test_a_very_long_sentence_is_quoted_in_parts(visit, tmp_path):
    text = " ".join(f"word{n}" for n in range(600))
    page = visit(write_report(tmp_path, [{"text": text}]))
    page.get_by_role("searchbox", name="Lemma").fill("word300")
    expect(page.locator("#results mark")).to_have_text("word300")
    assert re.match(r"… word\d+ .*word299 word300 word301.* word\d+ …", page.inner_text("#results"))
