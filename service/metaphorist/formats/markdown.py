"""Markdown: what a reader sees as prose, so no front matter, code blocks or link targets."""

import re

from markdown_it import MarkdownIt

from metaphorist.formats.documents import Notes, ReadOptions
from metaphorist.formats.html import page_text
from metaphorist.formats.opening import File

_FRONT_MATTER = re.compile(
    r"\A\s*(?:---[ \t]*\n(?=[\w\"' -]+:|#).*?\n(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?\n\+\+\+)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
# What pandoc and GitHub add to CommonMark, and it would take for text.
_NOTE = re.compile(r"^ {0,3}\[\^[^\]\s]{1,40}\]:[ \t]*", re.MULTILINE)
_EXTENSIONS = re.compile(
    r"\[\^[^\]\s]{1,40}\]"  # a note's mark
    r"|\{[#.][\w-]+(?: [^{}\n]{0,200})?\}|\{(?:width|height)=[^{}\n]{0,200}\}"  # attributes
    r"|^:::+.*$"  # a division
    r"|(?<=^[-*+] )\[[ xX]\] "  # a task's box
    r"|<https?://[^\s<>]*>",
    re.MULTILINE,
)
_RULED_TABLE = re.compile(
    r"^ {0,3}-{3,}(?: +-{3,})+ *\n(?:.*\S.*\n)+|^\+[-=:+]{5,}\+\n(?:[+|].*\n)+", re.MULTILINE
)
_RULES = re.compile(r"[-=:+]{3,}|\||  +")


def read(file: File, options: ReadOptions, notes: Notes) -> str:
    source = file.read_text().replace("\r\n", "\n").replace("\r", "\n") + "\n"
    source = _EXTENSIONS.sub("", _NOTE.sub("\n", _FRONT_MATTER.sub("", source)))
    source = _RULED_TABLE.sub(lambda table: _RULES.sub("\n\n", table[0]), source)
    settings = {"maxNesting": 100, "breaks": options.line_per_sentence}
    parser = MarkdownIt("commonmark", settings).enable(["table", "strikethrough"])
    return page_text(f"<body>{parser.render(source)}", is_from_site=False)
