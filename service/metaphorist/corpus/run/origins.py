"""Which file a folder's results came from, so that another of its name does not replace them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from metaphorist.corpus.run.sources import Source, printable, without_suffix


class Origin(NamedTuple):
    """An input's real path, and the way to it from the output folder. A pipe has neither.

    Both are percent-encoded, since a path need not be valid Unicode.
    """

    path: str = ""
    relative: str = ""

    @classmethod
    def of(cls, path: Path | None, *, real_root: Path) -> "Origin":
        if path is None:
            return cls()
        real = path.resolve()
        relative = os.path.relpath(real, real_root) if real.anchor == real_root.anchor else real
        return cls(quote(os.fsencode(real)), quote(os.fsencode(relative)))

    def is_other_file(self, other: "Origin") -> bool:
        """Whether it is still there, and is neither `other` nor its twin in a copied project."""
        if not self.path or self.path == other.path or self.relative == other.relative:
            return False
        try:
            status = self._file.stat()
            return not other.path or not os.path.samestat(status, other._file.stat())
        except OSError:
            return False

    @property
    def _file(self) -> Path:
        return Path(os.fsdecode(unquote_to_bytes(self.path)))


def apart_from_earlier(
    sources: Sequence[Source], earlier: Mapping[str, Origin], *, real_root: Path
) -> list[Source]:
    """A source whose name belongs to another file of an earlier run takes a longer one."""
    owners = {name.casefold(): origin for name, origin in earlier.items()}
    used = {source.name.casefold() for source in sources}
    named = []
    for source in sources:
        if owner := owners.get(source.name.casefold()):
            own = Origin.of(source.lasting_path, real_root=real_root)
            if owner.is_other_file(own):
                name = next(
                    name
                    for name in _longer_names(source, beside=owner._file)
                    if name.casefold() not in used
                    and not owners.get(name.casefold(), own).is_other_file(own)
                )
                used.add(name.casefold())
                source = replace(source, name=name)
        named.append(source)
    return named


def _longer_names(source: Source, *, beside: Path) -> Iterator[str]:
    """With the suffix if that tells them apart, then with a folder, then with a number."""
    if source.lasting_path:
        path, depth = source.lasting_path.absolute(), source.name.count("/")
        if path.name != beside.name and without_suffix(path.name) == without_suffix(beside.name):
            yield str(PurePosixPath(source.name).with_name(printable(path.name)))
        for folder in path.parents[depth : depth + 1]:
            yield str(PurePosixPath(printable(folder.resolve().name), source.name))
    yield from (f"{source.name}~{number}" for number in count(2))
