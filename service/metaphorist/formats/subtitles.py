"""SRT and WebVTT: the words of the cues, joined so that a sentence can run across them."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from metaphorist.errors import InputError
from metaphorist.formats.documents import Document, Notes, ReadOptions
from metaphorist.formats.opening import File
from metaphorist.formats.paragraphs import join_paragraphs
from metaphorist.formats.transcripts import find_labels, turn_documents

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[,.](\d{1,3}))?"
_TIMING = re.compile(rf"{_TIME} *--> *{_TIME}")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)? ([^<>]*)>")
_MARKUP = re.compile(r"<rt>[^<]*</rt>|</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}")
_NEW_VOICE = re.compile(r"(?:[-–—](?!-)|>>+)\s*")
_PAUSE_S = 2


class _Cue(NamedTuple):
    start_s: float
    end_s: float
    lines: list[str]


def read(file: File, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    source = file.read_text()
    cues = list(_cues(source))
    if not cues and source.strip() and not source.lstrip().startswith("WEBVTT"):
        raise InputError("It has no subtitles' times, such as 00:00:01,000 --> 00:00:03,500.")
    lines = list(_lines(cues))
    labels = find_labels([text for _, _, text in lines], needs_colon=True)
    gap = "\n" if options.line_per_sentence else " "
    turns: list[tuple[dict[str, str], list[str]]] = []
    for number, (pause_s, voice, text) in enumerate(lines):
        label = labels.get(number)
        if label and (options.speakers or label.is_certain):
            voice, text = label.speaker, text[label.end :]
        dash = _NEW_VOICE.match(text)
        text = text[dash.end() :] if dash else text
        if not turns or (voice and voice != turns[-1][0]["speaker"]):
            turns.append(({"speaker": voice}, []))
        is_new = dash or (pause_s > _PAUSE_S and text[:1].isupper()) or pause_s > 5 * _PAUSE_S
        turns[-1][1].extend(("\n\n" if is_new else gap, text))
    spoken = [(columns, "".join(pieces).strip()) for columns, pieces in turns]
    if options.speakers and any(columns["speaker"] for columns, _ in spoken):
        yield from turn_documents(spoken, file.name)
        return
    if options.speakers:
        notes.warn("It names no speakers, and is read as one document.")
    yield Document(file.name, {}, join_paragraphs(text for _, text in spoken))


def _cues(source: str) -> Iterator[_Cue]:
    """A cue's text ends at an empty line, which leaves out names, notes and styles."""
    source = source.replace("\r\r\n", "\n")
    is_srt = not source.lstrip().startswith("WEBVTT")
    cue, is_open = None, False
    for line in source.splitlines():
        if timing := _TIMING.match(line.strip()):
            if cue:
                if cue.lines and cue.lines[-1].isdigit() and is_open:  # this cue's number
                    cue.lines.pop()
                yield cue
            times = timing.groups("0")
            cue, is_open = _Cue(_seconds(*times[:4]), _seconds(*times[4:]), []), True
        elif not line:
            is_open = is_open and is_srt  # SRT has nothing else that could follow
        elif cue and is_open and line.strip():
            cue.lines.append(line.strip())
    if cue:
        yield cue


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _lines(cues: list[_Cue]) -> Iterator[tuple[float, str, str]]:
    """Each with the pause before it, and its voice if it is marked."""
    before = _Cue(0, 0, [])
    shown = ""
    for cue in cues:
        pause_s = cue.start_s - before.end_s
        # Rolling captions show each line again, above the next.
        is_rolling = pause_s < 0.05 and (len(cue.lines) > 1 or cue.end_s - cue.start_s < 0.05)
        for number, line in enumerate(cue.lines):
            pieces = ["", *_VOICE.split(line)]
            for voice, marked in zip(pieces[::2], pieces[1::2], strict=True):
                text = " ".join(html.unescape(_MARKUP.sub("", marked)).split())
                if text and not (is_rolling and number == 0 and text == shown):
                    yield pause_s, html.unescape(voice).strip(), text
                    pause_s, shown = 0, text
        before = cue
