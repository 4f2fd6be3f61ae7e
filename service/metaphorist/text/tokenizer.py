"""A linear-time word tokenizer, to the conventions of the VU Amsterdam Metaphor Corpus.

Hyphenated compounds, amounts and abbreviations stay whole; clitics (`n't`, `'s`) are split off.
"""

from collections.abc import Iterator

import regex

from metaphorist.text.forms import normalise

TITLES = "mr mrs ms dr prof rev hon gen gov sen capt lt col sgt messrs st mt vs v cf".split()  # noqa: SIM905
_SHORTENED = "etc al inc ltd co corp jr sr bros dept ave blvd approx ibid ph\\.d".split()  # noqa: SIM905
_BEFORE_NUMBER = (
    "no|nos|fig|figs|p|pp|vol|ch|sec|art|para|eq|ref|ca|"
    "jan|feb|mar|apr|jun|jul|aug|sep|sept|oct|nov|dec"
)

_MAX_REPEATS = 10_000  # of a group within one token: the matcher keeps memory for each

# Every repeat is possessive, so no input makes the pattern backtrack.
_TOKEN = regex.compile(
    rf"""
      (?P<plain> [A-Za-z]++ (?=[ ,]) (?: \ [A-Za-z]++ (?=[ ,]) ){{0,64}}+ | , (?=\ ) )
    | (?i: https?:// | www\. ) (?: [.,;:!?'’)\]]*+ [^\s<>"“”.,;:!?'’)\]]++ ){{1,{_MAX_REPEATS}}}+
    | (?: (?:\p{{L}}\.){{2,8}}
        | (?i: {"|".join(TITLES + _SHORTENED)} ) \.
        | (?i: {_BEFORE_NUMBER} ) \. (?=\s*+\d)
        | [A-HJ-Z] \. (?=\s++\p{{Lu}})
      ) (?![\p{{L}}\p{{N}}])
    | (?<=[\p{{L}}\p{{N}}][.)\ ]) ['’] (?i: s|re|ve|ll|d|m ) (?![\p{{L}}\p{{N}}'’-])
    | (?P<word>
        (?: [@\#] | \p{{Sc}} (?=\d) )?
        [\p{{L}}\p{{N}}] [\p{{L}}\p{{N}}\p{{M}}]*+
        (?: (?: \p{{Cf}}++ | _++ | [-‐‑'’´`&@] | (?<=\d) [,:/–] (?=\d) | \. (?=[\p{{Ll}}\d]) )
            [\p{{L}}\p{{N}}] [\p{{L}}\p{{N}}\p{{M}}]*+
        ){{0,{_MAX_REPEATS}}}+
        (?: (?<=\d) % )?
      )
    | \.{{2,}}+ | -{{2,}}+ | [*=_~]++ | `` | ''
    | \p{{Regional_Indicator}}{{2}}
    | [^\s\p{{Cc}}\p{{Cf}}]
      (?: [\p{{M}}\p{{Emoji_Modifier}}\U000e0020-\U000e007f]
        | \u200d \p{{Extended_Pictographic}}
      ){{0,{_MAX_REPEATS}}}+
    """,
    regex.VERBOSE,
)
_CLITIC = regex.compile(r"(?i)(?:n['’ʼ´`]t|['’ʼ´`](?:s|re|ve|ll|d|m))$")
_FUSED = {"cannot": 3, "gonna": 3, "gotta": 3, "wanna": 3}  # where each is cut
_MAX_CLITICS = 3  # "shouldn't've"


def tokenize(text: str, first: int = 0) -> Iterator[tuple[int, int, str, str]]:
    """Yield `(start, end, token, form)`. Only spaces and invisible characters are left out."""
    for match in _TOKEN.finditer(text, first):
        token = match[0]
        start, end = match.span()
        kind = match.lastgroup
        if kind == "plain" and _FUSED.keys().isdisjoint(token.lower().split()):
            for word in token.split():  # a run of words is one match, which is much quicker
                end = start + len(word)
                yield start, end, word, word
                start = end + 1
        elif kind is None:
            yield start, end, token, normalise(token)
        else:
            for word in token.split(" "):
                for part in _split_word(word):
                    yield start, start + len(part), part, normalise(part)
                    start += len(part)
                start += 1


def _split_word(word: str) -> list[str]:
    if cut := _FUSED.get(word.lower()):
        return [word[:cut], word[cut:]]
    clitics: list[str] = []
    while len(clitics) < _MAX_CLITICS and (found := _CLITIC.search(word, max(1, len(word) - 3))):
        clitics.insert(0, found[0])
        word = word[: found.start()]
    return [word, *clitics]
