"""Parsing XML without following a link, a DTD or an external entity."""

import re
from html.entities import html5

from lxml import etree

from metaphorist.errors import InputError

Element = etree._Element

_NAMED_ENTITY = re.compile(r"&(?!amp;|lt;|gt;|quot;|apos;)(\w{2,32};)")


def parse(content: bytes | str) -> Element:
    """Text may use HTML's entities, as its DTD would have declared them."""
    encoding = None
    if isinstance(content, str):
        content = _NAMED_ENTITY.sub(lambda match: html5.get(match[1], match[0]), content)
        content, encoding = content.lstrip().encode(), "utf-8"
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"Its XML is not well formed, or is nested too deeply, on line {error.lineno}.",
            code="unreadable_file",
        ) from error


def name_of(element: Element) -> str:
    """Without its namespace, which differs between the editions of a standard."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Element, name: str) -> str | None:
    values = (value for key, value in element.items() if str(key).rpartition("}")[2] == name)
    return next(map(str, values), None)
