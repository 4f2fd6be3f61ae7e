"""XML: the body of each TEI text, a document for each record, or else all the character data."""

from collections.abc import Iterator

from lxml import etree

from metaphorist.formats import docx, odt
from metaphorist.formats.columns import column_key
from metaphorist.formats.documents import Document, Notes, ReadOptions
from metaphorist.formats.html import page_text
from metaphorist.formats.opening import File
from metaphorist.formats.paragraphs import Paragraphs
from metaphorist.formats.prose import divide
from metaphorist.formats.transcripts import turn_documents
from metaphorist.formats.trees import Element, attribute, name_of, parse

_BLOCKS = {"p", "head", "ab", "item", "cell", "u", "sp", "lg", "div", "list", "para", "trailer"}
_RUNNING_TEXT = {"p", "head", "ab", "item", "cell", "u", "l", "s", "para", "note"}
_INLINE = {"w", "c", "pc", "mw", "hi", "emph", "name", "choice", "subst", "app", "l", "seg"}
_UNSEEN = {"teiHeader", "fw", "del", "figDesc", "desc", "formula", "speaker", "rdg", "binaryObject"}
_ORIGINALS = {"sic", "orig", "abbr"}


def read(file: File, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    root = parse(source := file.read_text())
    _expand_entities(root, notes)
    name = name_of(root)
    if name.lower() == "html":
        texts = [page_text(source)]
    elif "opendocument" in root.tag:
        texts = [odt.document_text(root)]
    elif (word := root.find(".//{*}body")) is not None and "word" in word.tag.partition("}")[0]:
        texts = [docx.body_text(word, {})]
    elif name.startswith(("TEI", "teiCorpus")):
        works = [_bodies(work) for work in root.iter("{*}TEI", "{*}TEI.2")] or [_bodies(root)]
        if options.speakers and (turns := [t for w in works for b in w for t in _turns(b)]):
            return turn_documents(turns, file.name)
        texts = [_text(bodies) for bodies in works if bodies]
    elif records := _records(root, options):
        return _record_documents(records, file.name, options)
    else:
        texts = [_text([root])]
    names = [f"{file.name}:{n + 1}" if len(texts) > 1 else file.name for n in range(len(texts))]
    return (d for pair in zip(texts, names, strict=True) for d in divide(*pair, options, notes))


def _expand_entities(root: Element, notes: Notes) -> None:
    """Only those that the file itself declares as plain text."""
    subset = root.getroottree().docinfo.internalDTD
    declared = {e.name: e.content for e in subset.iterentities()} if subset else {}  # type: ignore[attr-defined]
    missing = set()
    for entity in root.iter(etree.Entity):
        content = declared.get(name := (entity.text or "")[1:-1])
        if content is None or "&" in content or "<" in content:
            missing.add(name)
            content = " "
        entity.tail = content + (entity.tail or "")
    if missing:
        notes.warn(f"{len(missing)} of its entities refer to other files or entities: not read.")


def _bodies(work: Element) -> list[Element]:
    """The outermost ones, as a body may quote a whole text. A transcript may have none."""
    for path in ("{*}text//{*}body", "{*}text"):
        if found := work.findall(path):
            return [body for body in found if next(body.iterancestors("{*}body"), None) is None]
    return []


def _turns(body: Element) -> Iterator[tuple[dict[str, str], str]]:
    for turn in body.iter("{*}u", "{*}sp"):
        label = turn.find("{*}speaker")
        who = (attribute(turn, "who") or "").lstrip("#") if label is None else _text([label])
        yield {"speaker": who.rstrip(".:")}, _text([turn])


def _records(root: Element, options: ReadOptions) -> list[Element]:
    """The elements that hold the texts, if each has a parent of its own or they stand in a row."""
    key = column_key(options.text_column or "text")
    names = {tag for tag in {e.tag for e in root.iter("*")} if column_key(_local(tag)) == key}
    found = list(root.iter(*names)) if names else []
    found = [e for e in found if next(e.iterancestors(*names), None) is None]
    if options.text_column and not found:
        options.choose_columns(sorted({name_of(element) for element in root.iter("*")}), "It has")
    return found if options.text_column or len(found) > 1 else []


def _record_documents(
    records: list[Element], name: str, options: ReadOptions
) -> Iterator[Document]:
    is_alone = len({record.getparent() for record in records}) == len(records)
    for number, record in enumerate(records, start=1):
        parent = record.getparent() if is_alone else None
        owners = [record] if parent is None else [parent, record]
        columns = {_local(str(key)): str(value) for e in owners for key, value in e.items()}
        for field in () if parent is None else parent.iterchildren("*"):
            if field is not record:
                columns[name_of(field)] = _text([field])
        _, id_column = options.choose_columns([name_of(record), *columns], f"Record {number} has")
        own_id = columns.pop(id_column).strip() if id_column else ""
        yield Document(own_id or f"{name}:{number}", columns, _text([record]))


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def _text(elements: list[Element]) -> str:
    paragraphs = Paragraphs()

    def walk(parent: Element, *, is_running: bool) -> None:
        """Where text and elements mix, the elements are part of a sentence."""
        parent_name = name_of(parent)
        is_running = is_running or parent_name in _RUNNING_TEXT or _has_own_text(parent)
        is_choice = parent_name in ("choice", "subst")
        paragraphs.add(None if is_choice else parent.text)
        for element in parent:
            name, tail = name_of(element), element.tail
            if not name or name in _UNSEEN or (is_choice and name in _ORIGINALS):
                pass
            elif name in ("lb", "pb", "cb", "br"):
                if attribute(element, "break") == "no":
                    paragraphs.join_words()
                    tail = tail and tail.lstrip()
                elif name != "pb":
                    paragraphs.add(" ")
            elif name in ("note", "fn"):
                with paragraphs.aside(is_note=True):
                    walk(element, is_running=False)
            elif name in _BLOCKS or not (is_running or name in _INLINE):
                paragraphs.end()
                walk(element, is_running=False)
                paragraphs.end()
            else:
                if name == "w" and (before := element.getprevious()) is not None:
                    paragraphs.add(" " if _needs_space(before, element) else None)
                walk(element, is_running=True)
                if name in ("l", "s"):
                    paragraphs.add_exactly("\n" if name == "l" else " ")
            paragraphs.add(None if is_choice else tail)

    for element in elements:
        walk(element, is_running=False)
        paragraphs.end()
    return paragraphs.text()


def _has_own_text(element: Element) -> bool:
    return any(text and not text.isspace() for text in (element.text, *(e.tail for e in element)))


def _needs_space(before: Element, word: Element) -> bool:
    """Between the words of a tokenised text, unless they are marked as joined or are clitics."""
    is_joined = before.get("join") in ("right", "both") or word.get("join") in ("left", "both")
    return name_of(before) == "w" and not is_joined and "'" not in (word.text or "")[:2]
