import random

import pytest

PIECES = [
    *" " * 12,
    *"\n" * 5,
    *".,'’\"!?-:;()&<>[]\r\u200b\u00ad\u0301\u200d\u2029\x00$%1¹âÃ€™😀",
    *[". ", ". ", ".\n", "\n\n", "\r\n", "-\n", "- ", "2. ", "n't", "'s", "cannot", "www."],
    *["Mr.", "U.S.", "Fig. ", "The ", "And ", "London ", "P01: ", "[3]", ".4 ", "of\n"],
    *["<br>", "<p>", "<i>", '<a href="x y">', "&amp;", "&#39;", "&nbsp;", "â€™", "Ã©"],
    *["the ", "debt ", "soared", "prices sank in the storm", "Markets crash again\n"] * 3,
]


@pytest.fixture
def jumbles():
    """Seeded texts in which every rule meets every other. Each draws on a few kinds of piece."""

    def jumbles(count, *, pieces):
        for seed in range(count):
            draw = random.Random(seed)
            kinds = draw.sample(PIECES, draw.choice([3, 8, 20, len(PIECES)]))
            yield "".join(draw.choices(kinds, k=pieces))

    return jumbles
