"""The table from a lemma and its part of speech to its source domain."""

import sys
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path

from metaphorist.runtime.manifest import fingerprint
from metaphorist.tokens import CONTENT_POS

LEXICON_FILE = Path(__file__).with_name("lexicon.tsv")
INVENTORY_FILE = Path(__file__).with_name("inventory.tsv")

NONE = "none"  # in a file: the word was considered, and no domain fits

# By part of speech, then by lemma in lower case: its own entries, and then those of all parts.
_Domains = dict[str, ChainMap[str, str]]


class Lexicon:
    """`names` are the domains that it can give, and `version` changes whenever an answer does."""

    def __init__(self, domains: _Domains, names: tuple[str, ...], version: str) -> None:
        self._domains = domains
        self.names = names
        self.version = version

    @classmethod
    def load(cls, path: Path | str | None = None) -> "Lexicon":
        """The shipped lexicon, which the rows of the table at `path` add to or override."""
        text = LEXICON_FILE.read_text("utf-8")
        domains, names = _shipped_domains(text), tuple(inventory())
        if path is None:
            return cls(domains, names, fingerprint(text))

        from metaphorist.domains.scheme import read_scheme  # it needs the tokenizer and tables

        scheme = read_scheme(Path(path), known=domains, names=names)
        if scheme.stands_alone:
            domains, names, text = {pos: ChainMap({}, {}) for pos in CONTENT_POS}, (), ""
        for (lemma, pos), domain in scheme.domains.items():
            domains[pos][lemma] = domain
        added = sorted(set(scheme.domains.values()) - {*names, NONE})
        version = fingerprint(text, repr(sorted(scheme.domains.items())))
        return cls(domains, (*names, *added), version)

    def domain(self, lemma: str, pos: str) -> str | None:
        """None if no domain fits, if the word is not listed, or if it is not a content word."""
        entry = self.entry(lemma, pos)
        return None if entry == NONE else entry

    def entry(self, lemma: str, pos: str) -> str | None:
        """As `domain`, but `NONE` for a word that is listed as having none."""
        domains = self._domains.get(pos)
        if domains is None:
            return None
        lemma = lemma.lower()
        own, shared = domains.maps  # its own look-up is many times slower
        found = own.get(lemma) or shared.get(lemma)
        return found or (_compound(lemma, domains) if "-" in lemma else None)


def inventory() -> dict[str, str]:
    """The shipped domains, each with what it covers."""
    return dict(line.split("\t") for line in INVENTORY_FILE.read_text("utf-8").splitlines()[1:])


def _compound(lemma: str, domains: Mapping[str, str]) -> str | None:
    """As it is spelt without hyphens, or else by the last of its parts that has a domain."""
    if closed := domains.get(lemma.replace("-", "")):
        return closed
    entries = [domains.get(part) for part in reversed(lemma.split("-"))]
    return next((entry for entry in entries if entry and entry != NONE), entries[0])


def _shipped_domains(text: str) -> _Domains:
    """We write this file ourselves, so splitting reads it: far quicker than a `Table`."""
    any_pos: dict[str, str] = {}
    by_pos: dict[str, dict[str, str]] = {pos: {} for pos in CONTENT_POS}
    for line in text.splitlines()[1:]:
        lemma, pos, domain, _ = line.split("\t")
        (by_pos[pos] if pos else any_pos)[lemma] = sys.intern(domain)
    return {pos: ChainMap(domains, any_pos) for pos, domains in by_pos.items()}
