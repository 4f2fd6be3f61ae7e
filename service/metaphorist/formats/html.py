"""Web pages: the prose that a reader sees, without menus and the rest of the site."""

import email
import re
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from metaphorist.formats.archives import damaged
from metaphorist.formats.documents import Notes, ReadOptions
from metaphorist.formats.opening import File
from metaphorist.formats.paragraphs import Paragraphs

_BLOCKS = frozenset(
    "address article aside blockquote caption center dd details div dl dt fieldset figcaption "  # noqa: SIM905
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section summary table "
    "td th tr ul".split()
)
_UNSEEN = (
    "script, style, title, noscript, template, svg, math, iframe, object, canvas, audio, video, "
    "button, select, textarea, dialog, del, rt, rp, pre > code, [hidden], "
    "[aria-hidden=true]:not(:has(p)), "  # a dialogue box hides the whole page so
    "[role=doc-noteref], [role=doc-backlink], .footnote-ref, .footnote-back, .sdfootnoteanc, "
    ".sdfootnotesym, sup.reference, .mw-editsection, .sr-only, .visually-hidden, "
    "div[title=header], div[title=footer]"  # as LibreOffice saves a page's
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_NOTE_MARK = re.compile(r"\W*\d{0,3}\W*")
_MENUS = "nav, [role=navigation], [role=search], [role=menu], [role=dialog]"
_SITE_NAMES = (
    *("nav", "navbar", "navigation", "menu", "breadcrumb", "breadcrumbs", "sidebar", "footer"),
    *("site-header", "site-footer", "cookie", "cookies", "cookie-banner", "cookie-notice", "ad"),
    *("ads", "advert", "advertisement", "share", "related", "newsletter", "skip-link", "toc"),
)
_BY_NAME = ", ".join(f"[class~={name} i], [id={name} i]" for name in _SITE_NAMES)
_CONTENT = "main, article, [role=main]"
_NOTES = ".footnotes, .footnote, [role=doc-endnotes], [role=doc-footnote]"


def read(file: File, options: ReadOptions, notes: Notes) -> str:
    return page_text(file.read_text())


def read_archived(file: File, options: ReadOptions, notes: Notes) -> str:
    """A page that a browser has saved as a single file."""
    message = email.message_from_bytes(file.read_bytes())
    for part in message.walk():
        content = part.get_payload(decode=True) if part.get_content_type() == "text/html" else None
        if isinstance(content, bytes):
            return read(replace(file, content=content), options, notes)
    raise damaged()


def page_text(markup: str, *, is_from_site: bool = True) -> str:
    if (body := LexborHTMLParser(markup).body) is None:
        return ""
    unseen = body.css(_UNSEEN)
    unseen += [n for n in body.css("[style]") if _HIDING_STYLE.search(n.attrs["style"] or "")]
    marks = body.css("sup > a[href*='#'], a[href*='#']:has(> sup)")
    unseen += [node for node in marks if _NOTE_MARK.fullmatch(node.text())]
    _remove(unseen, body)
    if is_from_site:
        _remove(body.css(_MENUS), body)
        _remove(_site_parts(body), body)
    return _text(body)


def _remove(nodes: list[LexborNode], body: LexborNode) -> None:
    for node in nodes:
        if node.mem_id != body.mem_id:
            node.decompose(recursive=False)


def _site_parts(body: LexborNode) -> list[LexborNode]:
    """A guess never takes what holds the article, its notes or most of the page's prose."""
    contents = body.css(_CONTENT)
    around = "footer, aside, [role=contentinfo], [role=complementary], [role=banner]"
    around += ", header" if contents else ""
    inside = {node.mem_id for node in body.css(f":is({_CONTENT}, blockquote) :is({around})")}
    parts = [node for node in body.css(around) if node.mem_id not in inside]
    has_own_title = any(content.css_first("h1") for content in contents)
    kept = f"{_CONTENT}, {_NOTES}" + ("" if has_own_title else ", h1")
    if len(mains := body.css("main, [role=main]")) == 1 and _prose_length(mains[0]):
        node = mains[0]
        while node.mem_id != body.mem_id and (parent := node.parent):
            parts += [other for other in parent.iter() if other.mem_id != node.mem_id]
            node = parent
    named = [node for node in body.css(_BY_NAME) if node.tag in _BLOCKS or node.tag == "a"]
    half = _prose_length(body) / 2
    parts += [node for node in named if _prose_length(node) <= half and not _is_section(node)]
    if half:
        parts += filter(_is_list_of_links, body.css("ul, ol, div, td, p"))
    return [node for node in parts if not node.css_first(kept)]


def _is_section(node: LexborNode) -> bool:
    """Converters name a heading, and its section, after its words: "Navigation", "Cookies"."""
    heading = node.css_first("h1, h2, h3, h4, h5, h6")
    return heading is not None and heading.text().strip().lower() == node.id


def _prose_length(node: LexborNode) -> int:
    linked = sum(len(link.text(strip=True)) for link in node.css("a[href]"))
    return max(0, len(node.text(strip=True)) - linked)


def _is_list_of_links(node: LexborNode) -> bool:
    if any(child.tag in ("div", "p", "table") for child in node.iter()):  # these have their turn
        return False
    if len(links := node.css("a[href]")) < 2 or node.css_first("h1, h2, h3, a p"):
        return False
    letters = sum(map(str.isalpha, node.text()))
    return letters <= sum(sum(map(str.isalpha, link.text())) for link in links)


def _text(body: LexborNode) -> str:
    """Without recursion, as a page may be nested to any depth."""
    paragraphs = Paragraphs()
    waiting: list[tuple[LexborNode | None, bool]] = [(body, False)]  # None ends a block
    while waiting:
        node, is_preformatted = waiting.pop()
        if node is None:
            paragraphs.end()
        elif (tag := node.tag) == "-text":
            (paragraphs.add_exactly if is_preformatted else paragraphs.add)(node.text_content or "")
        elif tag == "br":
            paragraphs.add_exactly("\n")
        else:
            if tag in _BLOCKS:
                paragraphs.end()
                waiting.append((None, False))
            children = reversed(list(node.iter(include_text=True)))
            waiting += [(child, is_preformatted or tag == "pre") for child in children]
    return paragraphs.text()
