"""Word: the body with its tables and text boxes, then the notes. Changes are accepted."""

import posixpath
import re
from zipfile import ZipFile

from metaphorist.formats.archives import damaged, open_archive, read_part
from metaphorist.formats.documents import Notes, ReadOptions
from metaphorist.formats.opening import File
from metaphorist.formats.paragraphs import Paragraphs
from metaphorist.formats.trees import Element, attribute, name_of, parse

_UNSEEN = {"del", "moveFrom", "rt", "oMath", "pPr", "rPr", "sdtPr", "tblPr", "tcPr", "sectPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CONTENTS_STYLE = re.compile(r"TOC\d", re.IGNORECASE)


def read(file: File, options: ReadOptions, notes: Notes) -> str:
    with open_archive(file) as archive:
        main = _related(archive, "").get("officeDocument", "word/document.xml")
        parts = _related(archive, main)
        document = parse(read_part(archive, main))
        by_reference = {
            (f"{kind}Reference", attribute(note, "id")): note
            for kind in ("footnote", "endnote")
            if f"{kind}s" in parts
            for note in parse(read_part(archive, parts[f"{kind}s"]))
        }
    if (body := document.find("{*}body")) is None:
        raise damaged()
    if body.find(".//{*}altChunk") is not None:
        notes.warn("It embeds another file, which is not read. Saving it in Word merges the two.")
    return body_text(body, by_reference)


def body_text(body: Element, by_reference: dict[tuple[str, str | None], Element]) -> str:
    paragraphs = Paragraphs()

    def walk(parent: Element) -> None:
        for element in parent:
            name = name_of(element)
            if name == "t":
                paragraphs.add_exactly(element.text or "")
            elif name in _UNSEEN:
                continue
            elif name == "r":
                if not _is_on(element.find("{*}rPr/{*}vanish")):
                    walk(element)
            elif name == "p":
                if not _is_in_contents(element):
                    walk(element)
                if not _is_merged_with_next(element):
                    paragraphs.end()
            elif name in _CHARACTERS:
                paragraphs.add_exactly(_CHARACTERS[name])
            elif name == "AlternateContent":  # the same box, for newer and for older programs
                walk(element[0] if len(element) else element)
            elif name == "txbxContent":
                with paragraphs.aside():
                    walk(element)
            elif name in ("footnoteReference", "endnoteReference"):
                if (note := by_reference.pop((name, attribute(element, "id")), None)) is not None:
                    with paragraphs.aside(is_note=True):
                        walk(note)
            elif name != "tr" or element.find("{*}trPr/{*}del") is None:
                walk(element)
                if name == "tc":
                    paragraphs.end()

    walk(body)
    return paragraphs.text()


def _related(archive: ZipFile, part: str) -> dict[str, str]:
    """The parts of the archive that `part` refers to, by kind."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    names = set(archive.namelist())
    if listing not in names:  # then they have their usual names
        usual = {kind: f"{folder}/{kind}.xml" for kind in ("footnotes", "endnotes")}
        return {kind: target for kind, target in usual.items() if target in names}
    targets = {
        posixpath.basename(link.get("Type", "")): posixpath.join(folder, link.get("Target", ""))
        for link in parse(read_part(archive, listing))
    }
    targets = {kind: posixpath.normpath(target).lstrip("/") for kind, target in targets.items()}
    return {kind: target for kind, target in targets.items() if target in names}


def _is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _is_in_contents(paragraph: Element) -> bool:
    """A table of contents would give each heading twice."""
    style = paragraph.find("{*}pPr/{*}pStyle")
    return style is not None and bool(_CONTENTS_STYLE.match(attribute(style, "val") or ""))


def _is_merged_with_next(paragraph: Element) -> bool:
    mark = paragraph.find("{*}pPr/{*}rPr")
    return mark is not None and any(name_of(change) in ("del", "moveFrom") for change in mark)
