"""Exports from Nexis: a document for each article, with its headline and body as the text."""

import re
from collections.abc import Iterator

from metaphorist.formats.documents import Document
from metaphorist.formats.paragraphs import join_paragraphs

_START = re.compile(
    r"^[ \t]*(?:FOCUS - )?(?:\d+ of \d+ DOCUMENTS?|Document \d+ of \d+)[ \t]*$", re.MULTILINE
)
_END = re.compile(r"^[ \t]*End of Document[ \t]*$", re.MULTILINE)
_BODY = re.compile(r"^[ \t]*Body[ \t]*$", re.MULTILINE)
_LENGTH = re.compile(
    r"^[ \t]*(?:Length:\s+[\d,]+ words|Load-Date:\s)", re.MULTILINE | re.IGNORECASE
)
_FIELD = re.compile(r"([A-Z][A-Za-z-]{2,24}(?: [A-Z][A-Za-z]+)?):\s+(.*)", re.DOTALL)
_ABOVE = {"BYLINE", "SECTION", "LENGTH", "DATELINE", "HIGHLIGHT", "HEADLINE", "SOURCE", "SERIES"}
_BELOW = re.compile(
    r"(?:LOAD-DATE|Load-Date|LANGUAGE|GRAPHIC|URL|PUBLICATION-TYPE|DOCUMENT-TYPE|JOURNAL-CODE"
    r"|CORRECTION-DATE):|(?:Classification|Graphic)$"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = re.compile(rf"(?:\w+day,? )?(?:\d\d? )?{_MONTH},? (?:\d\d?,? )?(\d{{4}})\b")
_COPYRIGHT = re.compile(r"Copyright\b.{0,12}\d{4}|All Rights Reserved", re.IGNORECASE)


def is_export(text: str) -> bool:
    """In the classic layout, or in that of Nexis Uni."""
    if not any(field in text for field in ("LENGTH:", "Length:", "LOAD-DATE:", "BYLINE:")):
        return False
    text = _with_line_feeds(text)
    if _START.search(text):
        return True
    return all(sign.search(text) for sign in (_BODY, _LENGTH)) and bool(
        _END.search(text) or _COPYRIGHT.search(text)
    )


def read_articles(text: str, name: str) -> Iterator[Document]:
    text = _with_line_feeds(text)
    if _START.search(text):
        articles = map(_classic_article, _START.split(text)[1:])
    else:
        articles = map(_uni_article, filter(str.strip, _END.split(text)))
    for number, (columns, body) in enumerate(articles, start=1):
        if date := _DATE.match(columns.get("date", "")):
            columns["year"] = date[1]
        article = join_paragraphs([columns.get("headline", ""), *body])
        yield Document(f"{name}:{number}", columns, article)


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def _classic_article(article: str) -> tuple[dict[str, str], list[str]]:
    """Source, date and edition stand centred; then come the headline, fields and the body."""
    blocks = _blocks(article)
    columns: dict[str, str] = {}
    start = next((n for n, block in enumerate(blocks[:8]) if _is_field_above(block)), None)
    if start is None:
        start = 1 + next((n for n, block in enumerate(blocks[:3]) if _DATE.match(block.strip())), 0)
    for block in blocks[:start]:
        first, _, rest = block.strip().partition("\n")
        if _COPYRIGHT.match(first):
            continue
        if "date" not in columns and _DATE.match(first):
            _add(columns, "date", first)
            _add(columns, "edition", rest)
        elif "source" not in columns:
            _add(columns, "source", block)
        else:
            _add(columns, "edition" if block.startswith(" " * 8) else "headline", block)
    while start < len(blocks) and _is_field_above(blocks[start]):
        for field in re.split(rf"\n(?=(?:{'|'.join(_ABOVE)}):)", blocks[start].strip()):
            _add(columns, *field.split(":", 1))
        start += 1
    return columns, _body(blocks[start:], columns)


def _uni_article(article: str) -> tuple[dict[str, str], list[str]]:
    """Headline, source and date stand above the fields. A cover page may come before the first."""
    *above, body = _BODY.split(article, maxsplit=1)
    lines = [line.strip() for line in "".join(above).splitlines() if line.strip()]
    columns: dict[str, str] = {}
    ends = (n for n, line in enumerate(lines) if _COPYRIGHT.match(line) or _is_field_above(line))
    end = next(ends, len(lines))
    date = max((n for n in range(end) if _DATE.match(lines[n])), default=end)
    has_cover = any(line.startswith("Job Number:") for line in lines)
    headline = lines[: max(0, date - 1)]
    _add(columns, "headline", " ".join(headline[-1:] if has_cover else headline))
    _add(columns, "source", "".join(lines[max(0, date - 1) : date]))
    _add(columns, "date", "".join(lines[date : min(date + 1, end)]))
    _add(columns, "edition", " ".join(lines[date + 1 : end]))
    _add_fields(columns, lines[end:])
    blocks = _blocks(body)
    return columns, _body(blocks if len(blocks) > 1 else body.strip().splitlines(), columns)


def _blocks(text: str) -> list[str]:
    return [block.strip("\n") for block in re.split(r"\n[ \t]*\n", text) if block.strip()]


def _is_field_above(block: str) -> bool:
    name, colon, _ = block.lstrip().partition(":")
    return bool(colon) and name.upper() in _ABOVE


def _body(blocks: list[str], columns: dict[str, str]) -> list[str]:
    """The fields below it go into `columns`."""
    end = next((n for n, block in enumerate(blocks) if _BELOW.match(block.strip())), len(blocks))
    _add_fields(columns, [line.strip() for block in blocks[end:] for line in block.splitlines()])
    while end and _COPYRIGHT.match(blocks[end - 1].strip()):
        end -= 1
    return blocks[:end]


def _add_fields(columns: dict[str, str], lines: list[str]) -> None:
    fields: list[tuple[str, list[str]]] = [("", [])]
    for line in lines:
        if line == "Graphic":
            fields.append((line, []))
        elif line == "Classification" or _COPYRIGHT.match(line):
            fields.append(("", []))
        elif field := _FIELD.match(line):
            fields.append((field[1], [field[2]]))
        else:
            fields[-1][1].append(line)
    for name, parts in fields:
        if name:
            _add(columns, name, " ".join(parts))


def _add(columns: dict[str, str], name: str, value: str) -> None:
    name = name.strip().lower()
    if value.strip():
        columns[name] = " ".join([columns.get(name, ""), *value.split()]).lstrip()
