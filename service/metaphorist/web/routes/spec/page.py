"""The spec as a page for people. It has no script, and loads nothing from elsewhere."""

import json
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup


def render_page(spec: dict[str, Any]) -> str:
    markdown = MarkdownIt("commonmark", {"html": False})
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {
        "blocks": lambda text: Markup(markdown.render(text)),
        "inline": lambda text: Markup(markdown.renderInline(text)),
        "json": lambda value: json.dumps(value, ensure_ascii=False, indent=2),
        "kind": _describe_kind,
    }
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    return template.render(spec=spec, codes=_list_codes(spec))


def _describe_kind(schema: dict[str, Any]) -> Markup:
    """Such as "list of Token" or "number or null", with a link for each named schema."""
    if "$ref" in schema:
        return Markup('<a href="#{0}">{0}</a>').format(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return Markup(" or ").join(_describe_kind(option) for option in schema["anyOf"])
    if values := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return Markup(", ").join(Markup("<code>{}</code>").format(value) for value in values)
    if "items" in schema:
        return Markup("list of ") + _describe_kind(schema["items"])
    return Markup.escape(schema.get("type", "any"))


def _list_codes(spec: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Status, code and meaning, once for all routes."""
    codes = {
        (status, *found): None
        for operations in spec["paths"].values()
        for operation in operations.values()
        for status, response in operation["responses"].items()
        for found in re.findall(r"^- `(\w+)`: (.*)", response["description"], re.MULTILINE)
    }
    return sorted(codes, key=lambda row: row[0])
