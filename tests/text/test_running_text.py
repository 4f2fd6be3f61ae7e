"""Text as people really have it: copied from PDFs, scraped, exported, or set out in lines."""

import textwrap
import time

import pytest

from metaphorist.text.forms import normalise
from metaphorist.text.segmenter import segment


def read(text, **options):
    """What the models see."""
    return " | ".join(" ".join(sentence.forms) for sentence in segment(text, **options))


def tokens(text):
    return [token for sentence in segment(text) for token in sentence.tokens]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (
            "Trust evap-\norated while fear dev-\r\n  oured us.",
            "Trust evaporated while fear devoured us.",
        ),
        ("Some-\nthing in Washing-\nton STIF-\nLED it", "Something in Washington STIFLED it"),
        ("Costs metas-\ntasized", "Costs metastasized"),
        ("Costs sky\xad\nrocketed", "Costs skyrocketed"),
        ("A laid-\nback, well-estab-\nlished plan", "A laid-back, well-established plan"),
        (
            "An anti-\nFrench, EU-\nled mid-\n1990s x-\nray",
            "An anti-French, EU-led mid-1990s x-ray",
        ),
        ("It could-\nn't be pre-\nand post-war", "It couldn't be pre- and post-war"),
        ("Trust fell.[1] Fear rose[2][3].[4, 5] It won.[a]", "Trust fell. Fear rose. It won."),
        ("Trust fell [12–14]. It won.[citation needed] So?", "Trust fell. It won. So?"),
        ("Trust fell.12 Fear rose.”3,4 It won.5", "Trust fell. Fear rose.” It won."),
        ("Trust fell.¹ Fear² rose<sup>3</sup>.", "Trust fell. Fear rose."),
        ("It drags<br><br>it soars<BR/>\n<br />and ends", "It drags\n\nit soars\n\nand ends"),
        ("It drags<br>and ends", "It drags and ends"),
        (
            '<p class="x">A <b>bitter</b> pill</p><p>for <i>Ann</i>\'s</p>',
            "A bitter pill\n\nfor Ann's",
        ),
        ('A <a href="http://a.example/?b=1&amp;c">flood</a><!-- x -->.', "A flood."),
        ("It drags.&lt;br /&gt;It soars.", "It drags. It soars."),
        ("R&amp;D &amp;amp; &quot;we&#x27;re&nbsp;sunk&#8221; &gt;", "R&D & \"we're sunk” >"),
        ("â€œIt didnâ€™t sinkâ€\x9d â€” ever", "“It didn’t sink” — ever"),
        ("â€œThe cafÃ© sankâ€ for Â£5 ðŸ”¥", "“The café sank” for £5 🔥"),
        ("It didnâ\x80\x99t, it wonÃ¢â‚¬â„¢t", "It didn't, it won't"),
        ("It didn‚Äôt, it won\x92t", "It didn't, it won't"),
        ("[00:03:12] I was drowning", "I was drowning"),
    ],
)
def test_a_flawed_text_is_read_as_its_clean_twin(text, plain):
    assert read(text) == read(plain)


@pytest.mark.parametrize(
    "text",
    [
        "If x<y and y>z, or a <b and c> d",
        "Type <mask> </s> [SEP] [sic] [2019] [0, 1] [a]nd",
        "Fig.2 Shows no.1 Hits at 3.5 Hz over 5 km² in v1.2 Beta",
        "AT&T; Q&A; &nosuch; São Tomé, Âge, ÅS and château",
    ],
)
def test_what_only_looks_like_a_flaw_is_kept(text):
    assert "".join(tokens(text)) == text.replace(" ", "")
    assert read(text).replace(" ", "").replace("|", "") == text.replace(" ", "").replace("²", "2")


def test_tokens_keep_the_characters_that_were_sent():
    text = "<p>It&#39;s col-\nlapsing &amp; <b>won</b>â€™t stop.[1]</p>"
    assert tokens(text) == [
        "It",
        "&#39;s",
        "col-\nlapsing",
        "&amp;",
        "wo",
        "n</b>â€™t",
        "stop",
        ".",
    ]


def test_a_ready_made_token_is_repaired_too():
    assert [normalise(token) for token in ["&amp;", "nâ€™t", "<br>", "swal-\nlowed"]] == [
        *["&", "n't", "", "swallowed"]
    ]


def test_line_per_sentence_heeds_only_the_lines_that_were_sent():
    assert (
        read("It col-\nlapsed<p>and fell", line_per_sentence=True) == "It col - | lapsed and fell"
    )


@pytest.mark.parametrize(
    "sentences",
    [
        ["Rep. Ito and Maj. Gen. Cole of Tampa, Fla. attacked it.", "See Fig. S4 and Eq. (2)."],
        ["Read Rom. 8:28, Vol. IV and J. Biol. Chem. 12 on p. 4.", "I thanked the rep.", "Go."],
        ["She met Phil.", "Prices fell in the U.S.", "The end came."],
    ],
)
def test_an_abbreviation_ends_no_sentence_early(sentences):
    text = " ".join(sentences)
    assert [text[s.starts[0] : s.ends[-1]] for s in segment(text)] == sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It sank in 2008.Banks fell", "It sank in 2008 . | Banks fell"),
        ("It sank (again).Banks fell!Why", "It sank ( again ) . | Banks fell ! | Why"),
        ("We left NATO.It hurt the U.S.The end", "We left NATO . | It hurt the U.S. | The end"),
        ("Mr.Lee uses ASP.NET", "Mr. Lee uses ASP . NET"),
    ],
)
def test_a_stop_needs_no_space_after_it(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n  ", "<br>"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Banks wobble", "Rates climb", "Senate torpedoes rescue plan", "iPhone sales cool"],
        ["TALKS STALL", "STORM BATTERS COAST"],
        ["Talks Stall Again", "That Was a Bitter Pill", "5 Ways to Fight Back"],
        ["Background", "Trust eroded."],
        ["A sea of debt", "Britain drowned in loans that nobody at the Treasury had ever counted."],
        ["We need:", "- a plan", "- more time", "Then we go."],
        ["Steps", "1. Cut costs", "2. raise prices", "(c) pray"],
        ["# Notes", "Trust eroded", "• one thing and", "• another"],
        ["INT: was it a fight", "R2: no it was more a climb and", "INT: mm", "R2: yes"],
        ["Interviewer: go on,", "Ann Lee (01:20): it was a maze"],
        ["int: so the", "p1: yes"],
        ["it was uphill and", "P2\tyes but", "INT:go on"],
    ],
)
def test_headings_items_and_turns_end_at_their_lines(lines, line_end):
    text = line_end.join(lines)
    assert [text[s.starts[0] : s.ends[-1]] for s in segment(text)] == lines


@pytest.mark.parametrize(
    "text",
    [
        "Grief is a house with many doors\nThat open on the sea",
        "The night unrolls its bolt of cloth\nStars pin it to the hill,\nThe moon is thread.",
        "My sorrow, like a tide, came flooding\nHouses of sleep, and left no shore.",
        "The frost arrives\nOn careful feet.",
        "my heart\nis a closed\nshop",
        "Last week we met\nAnn Lee.",
        "The cost climbed by about\n20 percent in a year.",
        "The letter was sent to\nMr.\nLee",
    ],
)
def test_lines_that_run_on_stay_joined(text):
    assert read(text) == read(text.replace("\n", " "))


PROSE = (
    "When Ann Lee reached the Bank of England in March 1990, the Treasury told Parliament that "
    "Britain was drowning in debt. I doubt whether Mr. Cole or the Daily Courier believed it, but "
    "by June 40 firms in Leeds, York and Hull had gone under (Smith 2004), and the Prime Minister "
    "wrote to President Ito: the tide had turned."
)


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_wrapping_prose_at_any_width_changes_nothing(case):
    for width in range(32, 121):
        assert read(textwrap.fill(case(PROSE), width)) == read(case(PROSE)), width


def test_a_heading_among_wrapped_lines_stands_alone():
    body = textwrap.fill(PROSE, 70)
    assert read(f"{body}\nThe Long Fall\n{body}") == read(f"{PROSE}\n\nThe Long Fall\n\n{PROSE}")


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        " ",
        "1.",
        "!",
        ".)",
        "a'",
        "a\u0301",
        "a-\n",
        "Ab\n",
        "<a b=",
        "&",
        "[1,",
        "â€",
        "\u200b",
    ],
)
def test_time_grows_in_step_with_hostile_text(unit):
    def seconds(characters):
        text = unit * (characters // len(unit)) + "x"
        started = time.process_time()
        sum(1 for _ in segment(text))
        return time.process_time() - started

    assert seconds(64_000) < 64 * seconds(4000) + 0.1  # in step is 16 times, and squared 256
