"""Choosing a parser by name or folder."""

from pathlib import Path

from metaphorist.errors import ModelError
from metaphorist.parsing.embedded import EmbeddedParser
from metaphorist.parsing.interface import Parser
from metaphorist.runtime.manifest import MANIFEST_FILE, loading, shipped_folder


def load_parser(choice: str | Path) -> Parser:
    """`embedded`, a folder that `metaphorist train` wrote, `stanza`, or `stanza:FOLDER`."""
    if choice == "embedded":
        return EmbeddedParser(shipped_folder("parser"))
    if isinstance(choice, str) and choice.partition(":")[0] == "stanza":
        from metaphorist.parsing.stanza import StanzaParser

        folder = choice.partition(":")[2]
        return StanzaParser(Path(folder).expanduser() if folder else None)
    if not (Path(choice) / MANIFEST_FILE).is_file():
        raise ModelError(
            f"{choice} is not a parser. Choose embedded, stanza, stanza:FOLDER, "
            f"or a parser's folder with its {MANIFEST_FILE}."
        )
    with loading(Path(choice)):
        return EmbeddedParser(Path(choice))


def from_anywhere(choice: str | Path) -> str:
    """The same choice, for a process with another working folder."""
    if choice in ("embedded", "stanza"):
        return str(choice)
    prefix = "stanza:" if isinstance(choice, str) and choice.startswith("stanza:") else ""
    return f"{prefix}{Path(str(choice).removeprefix(prefix)).expanduser().resolve()}"
