"""A linear-time word tokenizer, to the conventions of the VU Amsterdam Metaphor Corpus.

Hyphenated compounds, amounts and abbreviations stay whole; clitics (`n't`, `'s`) are split off.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import accumulate, groupby
from operator import itemgetter, sub

import regex

from metaphorist.text.abbreviations import BEFORE_LABEL, BEFORE_NUMBER, SHORTENED, TITLES
from metaphorist.text.hyphens import LINE_END

_MAX_REPEATS = 10_000  # of a group within one token: the matcher keeps memory for each

_ALNUM = r"[^\W_]"
_APOSTROPHE = "['’ʼ´`]"
_ENDING = "(?i: s|re|ve|ll|d|m )"
_WORD_END = rf"(?! [-‐‑]?{_ALNUM} )"
_CLITIC = rf"(?: [Nn]{_APOSTROPHE}[Tt] | {_APOSTROPHE}{_ENDING} ) {_WORD_END}"
# Not "pre-⏎and post-war".
_BROKEN = rf"[-‐] (?-x:{LINE_END}) (?! (?:and|or|to) \ \w{{1,30}}+- )"


def tokenize(
    text: str, start: int, end: int, *, rejoin: bool, shift: int
) -> tuple[list[str], list[int], list[int]]:
    """The tokens of `text[start:end]`, their starts and their ends. Only spaces are left out.

    With `rejoin`, a word that is broken at a line's end is one token. Offsets have `shift` added.
    """
    # A match is a token with the space before it, so lengths add up to offsets, all in C.
    matches = _pattern(rejoin).findall(text, start, end)
    while matches and not matches[-1].strip():  # the space at the end, and the end
        matches.pop()
    tokens = list(map(str.lstrip, matches))
    ends = list(accumulate(map(len, matches), initial=start + shift))
    del ends[0]
    return tokens, list(map(sub, ends, map(len, tokens))), ends


@cache
def _pattern(rejoin: bool) -> re.Pattern[str]:
    """The first two choices take most tokens. No choice reads far ahead and then fails."""
    plane = "".join(map(chr, range(0x10000)))
    mark, upper, lower, currency = (_class(name, plane) for name in ("M", "Lu", "Ll", "Sc"))
    letters = rf"{_ALNUM}++ (?: [{mark}]++ {_ALNUM}*+ ){{0,100}}"
    broken = _BROKEN if rejoin else "(?!)"
    return re.compile(
        rf"""\s*+ (?:
          [A-Za-z]++ (?=[ ,\n;!?)"”]) (?<![NTnt][Aa]) (?<![Nn][Oo][Tt]) | [,.] (?=\s|\Z)
        | (?: (?=[A-Za-z]{{1,7}}+\.) (?:
                {_any_of(TITLES | SHORTENED)} \.
              | {_any_of(BEFORE_NUMBER)} \. (?= \s{{0,40}}+ \d )
              | {_any_of(BEFORE_LABEL)} \.
                (?= \s{{0,40}}+ (?: \(?[A-Z]?\.?\d | [IVX]{{2,5}}\b | [B-H]\b ) )
              | [A-HJ-Z] \. (?= \s{{1,40}}+ [{upper}] ) )
            | (?: [^\W\d_]\. ){{2,8}}
          ) (?! (?![A-Z][a-z]) {_ALNUM} )
        | (?i: can (?=not\b) | (?:gon|wan) (?=na\b) | got (?=ta\b) ) (?!\w{{2,3}}-\w)
        | [A-Za-z]++ (?= \.?\s | \.?\Z )
        | (?i: https?:// | www\. )
          (?: [.,;:!?'’)\]]*+ [^\s<>"“”.,;:!?'’)\]]++ ){{1,{_MAX_REPEATS}}}
        | (?: (?<={_ALNUM}) | (?<=[{mark}]) | (?=[Nn]) ) {_CLITIC}
        | (?<={_ALNUM}[.)\ ]) ['’] {_ENDING} (?!['’-]) {_WORD_END}
        | (?: [@\#] | [{currency}] (?=\d) )? (?={_ALNUM})
          (?: {_ALNUM}+ (?={_CLITIC}) | {letters} )
          (?: (?! {_CLITIC} )
              (?: _++ | {broken} (?! {_CLITIC} ) | [-‐‑'’´`&@]
                | (?<=\d) [,:/–] (?=\d) | \. (?=[{lower}\d]) )
              (?: {_ALNUM}+ (?={_CLITIC}) | {letters} )
          ){{0,{_MAX_REPEATS}}}
          (?: (?<=\d) % | {broken} (?={_CLITIC}) )?
        | \.{{2,}}+ | -{{2,}}+ | [*=_~]++ | `` | ''
        | [🇦-🇿]{{2}}
        | \S (?: [{mark}🏻-🏿\U000e0020-\U000e007f] | \u200d\S ){{0,{_MAX_REPEATS}}}
        | \Z
        )""",
        re.VERBOSE,
    )


def _class(category: str, plane: str) -> str:
    """A Unicode category, for `re`: it has none, but is twice as quick here as `regex`."""
    runs = regex.findall(rf"\p{{{category}}}+", plane)
    return "".join(f"{run[0]}-{run[-1]}" for run in runs)


def _any_of(words: Iterable[str]) -> str:
    """A choice by first letter, which is tried far sooner than a flat one."""
    groups = groupby(sorted(words), key=itemgetter(0))
    choices = (f"{first}(?:{'|'.join(re.escape(w[1:]) for w in same)})" for first, same in groups)
    return f"(?:{'|'.join(choices)})"
