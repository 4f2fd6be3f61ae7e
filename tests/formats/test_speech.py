"""Subtitles and transcripts."""

import pytest

TURNS = [("Ann", "Was it a battle?"), ("P01", "No a long road"), ("Ann", "mm"), ("P01", "I sank")]


def turns(result):
    return [(d.columns["speaker"], " ".join(d.text.split())) for d in result.documents]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_sentence_runs_across_cues_but_not_across_voices(paragraphs, line_end):
    content = (
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>Our hopes\nsank</i>\n\n"
        "2\n00:00:02,100 --> 00:00:03,000\nin\n1990\n\n"
        "3\n00:00:03,100 --> 00:00:04,000\n- Why\n- Salt &amp; fire\n"
    )
    expected = ["Our hopes sank in 1990", "Why", "Salt & fire"]
    assert paragraphs("a.srt", content.replace("\n", line_end)) == expected


def test_rolling_captions_give_each_line_once(paragraphs):
    content = (
        "WEBVTT\nKind: captions\n\nNOTE not said\n\nfirst\n00:01.000 --> 00:02.000 align:start\n"
        " \nour<00:01.500><c> hopes</c>\n\n00:02.000 --> 00:02.010\nour hopes\n \n\n"
        "NOTE nor this\n\n00:02.010 --> 00:03.000\nour hopes\nsank\n"
    )
    assert paragraphs("a.vtt", content) == ["our hopes sank"]


@pytest.mark.parametrize("cue", ["<v {}>{}</v>", "{}: {}"])
def test_subtitles_name_their_speakers(read, paragraphs, cue):
    cues = (f"00:0{n}.000 --> 00:0{n}.900\n{cue.format(*turn)}" for n, turn in enumerate(TURNS))
    content = "\n\n".join(["WEBVTT", *cues])
    assert turns(read("a.vtt", content, speakers=True)) == TURNS
    assert paragraphs("a.vtt", content) == [words for _, words in TURNS]


@pytest.mark.parametrize(
    "turn",
    [
        "{}: {}\n",
        "{}:\r\n{}\r\n\r\n",
        "*{}:\t{}\n",
        "12  {} : {}\n",
        "[00:03:12] {}: {}\n",
        "{} (03:12): {}\n",
        "{}: [00:03:12] {} #00:03:15-2#\n",
        "{}  0:03\n{}\n\n",
        "{}\t{}\n",
        "{}\n\n{}\n\n",
    ],
)
def test_a_transcript_gives_a_document_per_turn(read, turn):
    content = "".join(turn.format(*pair) for pair in TURNS)
    assert turns(read("a.txt", content, speakers=True)) == TURNS


def test_titles_and_a_courts_initials_are_labels(read):
    assert turns(read("a.txt", "Dr. Marsh: Why?\nMr van Dyke: So.", speakers=True)) == [
        ("Dr. Marsh", "Why?"),
        ("Mr van Dyke", "So."),
    ]
    court = read("a.txt", "Q. Why?\nA. So.\n" * 2, speakers=True)
    assert turns(court) == [("Q", "Why?"), ("A", "So.")] * 2


def test_a_colon_in_prose_or_in_a_heading_starts_no_turn(read):
    content = (
        "Date: 3 May\n\nINT: Why?\nP01: [00:03:12] Well.\nThe point is: I sank\n"
        "Reason: debt, at\n10:30 sharp.\nInt: So.\nP02: Yes.\n"
    )
    result = read("a.txt", content, speakers=True)
    assert turns(result) == [
        ("", "Date: 3 May"),
        ("INT", "Why?"),
        ("P01", "Well. The point is: I sank Reason: debt, at 10:30 sharp."),
        ("INT", "So."),
        ("P02", "Yes."),
    ]
    assert (result.documents[2].id, result.documents[2].columns["time"]) == ("f:3", "00:03:12")


@pytest.mark.parametrize(
    ("filename", "turn", "whole"),
    [
        ("a.md", "**{}:** {}\n\n", "{}"),
        ("a.html", "<tr><td>{}<td>{}", "<table>{}"),
        ("a.xml", '<u who="#{}">{}</u>', "<TEI><text><body>{}</body></text></TEI>"),
    ],
)
def test_a_transcript_may_come_in_markup(read, filename, turn, whole):
    content = whole.format("".join(turn.format(*pair) for pair in TURNS))
    assert turns(read(filename, content, speakers=True)) == TURNS


def test_a_file_without_speakers_is_read_whole_with_a_warning(read):
    result = read("a.txt", "Hope died.", speakers=True)
    assert [d.text for d in result.documents] == ["Hope died."]
    assert "no speakers" in result.notes.warnings[0]
