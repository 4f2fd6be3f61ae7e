"""OpenDocument text: the body with its tables and frames, then the notes. Changes are accepted."""

from metaphorist.formats.archives import damaged, open_archive, read_part
from metaphorist.formats.documents import Notes, ReadOptions
from metaphorist.formats.opening import File
from metaphorist.formats.paragraphs import Paragraphs
from metaphorist.formats.trees import Element, attribute, name_of, parse

_UNSEEN = {
    *("annotation", "tracked-changes", "note-citation", "table-of-content", "ruby-text", "script"),
    *("binary-data", "desc", "object", "number", "hidden-text", "covered-table-cell"),
}
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"


def read(file: File, options: ReadOptions, notes: Notes) -> str:
    with open_archive(file) as archive:
        return document_text(parse(read_part(archive, "content.xml")))


def document_text(document: Element) -> str:
    if (body := document.find("{*}body")) is None:
        raise damaged()
    paragraphs = Paragraphs()
    hidden_styles = {
        attribute(style, "name")
        for style in document.iterfind("{*}automatic-styles/{*}style")
        if any(attribute(properties, "display") == "none" for properties in style)
    }

    def is_hidden(element: Element) -> bool:
        if name_of(element) == "section":
            return attribute(element, "display") == "none"
        return bool(hidden_styles) and attribute(element, "style-name") in hidden_styles

    def walk(parent: Element, *, is_in_paragraph: bool) -> None:
        if is_in_paragraph:
            paragraphs.add(parent.text)
        for element in parent:
            name = name_of(element)
            if name in _CHARACTERS:
                paragraphs.add_exactly(_CHARACTERS[name])
            elif not name or name in _UNSEEN or is_hidden(element):
                pass
            elif name in ("p", "h"):
                walk(element, is_in_paragraph=True)
                paragraphs.end()
            elif is_in_paragraph and (
                name == "note" or (element.tag.startswith(_DRAWING) and name != "a")
            ):
                with paragraphs.aside(is_note=name == "note"):
                    walk(element, is_in_paragraph=False)
            else:
                walk(element, is_in_paragraph=is_in_paragraph)
            if is_in_paragraph:
                paragraphs.add(element.tail)

    walk(body, is_in_paragraph=False)
    return paragraphs.text()
