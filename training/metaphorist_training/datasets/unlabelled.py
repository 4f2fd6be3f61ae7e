"""Unlabelled text: a paragraph per line, and a blank line between documents."""

import lzma
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from metaphorist.errors import InputError

_SUFFIXES = (".txt", ".txt.xz")


def read_documents(folder: Path) -> Iterator[tuple[str, str]]:
    """Yield each document's file name, less its suffixes, and its text, in order of file name.

    In the text a blank line separates paragraphs, as the segmenter expects.
    """
    for path in text_files(folder):
        stem = path.name[: path.name.lower().rindex(".txt")]
        open_text = lzma.open if path.suffix.lower() == ".xz" else open
        try:
            with open_text(path, "rt", encoding="utf-8-sig") as file:
                for has_text, paragraphs in groupby(map(str.strip, file), bool):
                    if has_text:
                        yield stem, "\n\n".join(paragraphs)
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from error
        except (OSError, EOFError, lzma.LZMAError) as error:
            raise InputError(f"Cannot read {path}: {error}.") from error


def text_files(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.glob("[!.]*") if path.name.lower().endswith(_SUFFIXES))
    if not paths:
        raise InputError(f"{folder} is not a folder with .txt or .txt.xz files.")
    return paths
