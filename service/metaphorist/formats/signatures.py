"""Telling a file's format from its content."""

import json
import re
from codecs import BOM_UTF8
from contextlib import suppress

from metaphorist.errors import InputError
from metaphorist.formats.archives import locked, open_archive, read_part
from metaphorist.formats.columns import column_key
from metaphorist.formats.opening import File

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # Office before 2007, and locked files since
_MANIFEST = "META-INF/manifest.xml"
_PDF = re.compile(rb"\A[\s\0\xef\xbb\xbf]{0,1024}%PDF-\d")
_MEDIA = re.compile(
    rb"ID3[\2-\4]|\xff[\xfb\xf3\xf2][\x10-\xef].?\0|\xff\xd8\xff|\x89PNG|GIF8[79]a|OggS\0|fLaC[\0\x80]"
    rb"|RIFF.{4}(WAVE|AVI |WEBP)|\0.{3}ftyp|\x1aE\xdf\xa3|\x7fELF|7z\xbc\xaf|Rar!\x1a|\(\xb5/\xfd",
    re.DOTALL,
)
_CONTROLS = re.compile("[\0-\x08\x0e-\x19\x1c-\x1e]")
_TAG = r"<(?:p|div|span|h[1-6]|ul|ol|li|table|tr|td|a|article|section|main|blockquote|b|i|em)\b"
_PREAMBLE = r"(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*+-->\s*)*+"
_MARKUP = {
    "mhtml": re.compile(r"(?:[^\n]+\n){0,9}Content-Type: multipart/related", re.IGNORECASE),
    "html": re.compile(
        _PREAMBLE
        + r"<(?:!doctype\s+html|html|head|body|meta|link|script|style|title)\b"
        + rf"|{_TAG}[^<>]*>(?=.*?</\w+>\s*(?:<|\Z))",
        re.IGNORECASE | re.DOTALL,
    ),
    "xml": re.compile(r"<\?xml\s|<!DOCTYPE\s|<(?:TEI|teiCorpus)\b|<[\w:.-]+\s[^<>]*xmlns"),
    "subtitles": re.compile(r"WEBVTT\b|(?:\d+\s*[\r\n]\s*)?\d+:\d\d:\d\d[,.]\d+ *--> *\d+:\d\d"),
}
_OTHER_MARKUP = re.compile(r"%!PS|\[Script Info\]|(?:%[^\n]*+\s*+)*+\\documentclass\b")
_COLUMN_NAME = re.compile(r"[^\W\d][\w -]{0,30}")
_ROOT = re.compile(r"<([A-Za-z][\w:.-]*)(?:\s[^<>]*)?>\s*<")
_JSON = re.compile(r'(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:')


def binary_format(file: File) -> str | None:
    """None for text of any kind. A binary file that no reader takes is an `InputError`."""
    if _PDF.match(file.head) or (file.suffix == ".pdf" and b"%PDF-" in file.head[:1024]):
        return "pdf"
    if file.head.removeprefix(BOM_UTF8).lstrip().startswith(rb"{\rtf"):  # it may hold raw bytes
        return "rtf"
    if file.head.startswith(b"PK\3\4"):
        return _archive_format(file)
    if file.head.startswith(_COMPOUND_FILE):
        return _compound_format(file)
    if is_binary(file):
        raise InputError(
            "It is not text: it is binary, or is full of NUL bytes as UTF-16 is without its "
            "byte-order mark. For that, add --encoding utf-16-le.",
            code="unsupported_format",
        )
    return None


def is_binary(file: File) -> bool:
    if _MEDIA.match(file.head):
        return True
    try:
        text = file.head_text
    except InputError as error:
        if error.code == "document_too_large":
            raise
        text = file.head.decode("ascii", "replace")
    return len(_CONTROLS.findall(text)) > max(2, len(text) // 100)


def markup_format(head: str) -> str | None:
    """Only what is plainly markup or data: prose with a stray tag is not."""
    head = head.lstrip()
    if _OTHER_MARKUP.match(head):
        raise InputError(
            "It is LaTeX, PostScript or other markup that cannot be read. Convert it, as with "
            "pandoc; or add --input-format text to score it as it stands.",
            code="unsupported_format",
        )
    for name, pattern in _MARKUP.items():
        if pattern.match(head):
            return name
    if (root := _ROOT.match(head)) and (
        head.rstrip().endswith(f"</{root[1]}>") or head.count("</") > len(head) // 2000 > 20
    ):
        return "xml"
    if _JSON.match(head):
        return "json"
    if head.startswith("[") and head.rstrip().endswith('"]'):
        with suppress(ValueError, RecursionError):
            return "json" if json.loads(head) else None
    first = _first_line(head)
    return "conllu" if first.startswith(("1\t", "1-")) and first.count("\t") == 9 else None


def has_header(head: str, column: str) -> bool:
    """Whether an early line names the column among others, as no line of prose does."""
    key = column_key(column)
    lines = [line for line in head.splitlines()[:100] if line.strip() and line[0] != "#"]
    for number, line in enumerate(lines[:5]):
        for separator in "\t,;|" if number == 0 else "\t":  # a title may stand above
            cells = line[:10_000].replace('"', "").split(separator)
            is_prose = separator != "\t" and (
                any(cell[:1] == " " for cell in cells)
                and not all(separator in row for row in lines[1:5] or [""])
            )
            if len(cells) > 1 and key in map(column_key, cells) and not is_prose:
                return True
    return False


def is_tabbed(head: str) -> bool:
    """Whether it is a table of short names above rows of as many cells, as Excel's export is."""
    names, *rows = [line.split("\t") for line in head.splitlines()[:6] if line.strip()] or [[]]
    return (
        (len(names) > 2 or (len(names) == 2 and column_key(names[0]) == "id"))
        and all(_COLUMN_NAME.fullmatch(name) for name in names)
        and {len(row) for row in rows} == {len(names)}
    )


def _first_line(head: str) -> str:
    return next((line for line in head.splitlines() if line.strip() and line[0] != "#"), "")


def _archive_format(file: File) -> str:
    with open_archive(file) as archive:
        names = set(archive.namelist())
        kind = read_part(archive, "mimetype") if "mimetype" in names else b""
        manifest = read_part(archive, _MANIFEST) if _MANIFEST in names else b""
    if b":encryption-data" in manifest:
        raise locked()
    if any(name.startswith("word/") for name in names):
        return "docx"
    if any(name.startswith("xl/") for name in names):
        return "spreadsheet"
    if "content.xml" in names:
        return "spreadsheet" if b"spreadsheet" in kind else "odt"
    raise InputError(
        "It is an archive, or a kind of document that cannot be read. Unpack it, or save it as "
        "Word, PDF or plain text.",
        code="unsupported_format",
    )


def _compound_format(file: File) -> str:
    content = file.read_bytes()

    def has_stream(name: str) -> bool:
        return f"{name}\0".encode("utf-16-le") in content

    if has_stream("EncryptedPackage"):
        raise locked()
    if (has_stream("Workbook") or has_stream("Book")) and not has_stream("WordDocument"):
        return "spreadsheet"
    raise InputError(
        "It is in a format of Office 97-2003 that cannot be read. Save it as .docx.",
        code="unsupported_format",
    )
