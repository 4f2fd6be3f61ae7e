"""Carried columns in tables that have many rows for one document."""

from collections.abc import Sequence

SEE_DOCUMENTS = "(see documents.csv)"
SEE_FIRST_ROW = "(see first row)"

MAX_REPEATED_CELL_CHARACTERS = 300
MAX_REPEATED_ROW_CHARACTERS = 1000


def repeatable(cells: Sequence[str], *, stand_in: str = SEE_DOCUMENTS) -> list[str]:
    """A document's cells as each of its rows may repeat them: the longest give way to `stand_in`.

    Repeated in full, a copy of the text would make the table grow with the square of its length.
    """
    kept, total = list(cells), sum(map(len, cells))
    if total <= MAX_REPEATED_CELL_CHARACTERS:
        return kept
    for place in sorted(range(len(kept)), key=lambda place: -len(kept[place])):
        length = len(kept[place])
        fits = length <= MAX_REPEATED_CELL_CHARACTERS and total <= MAX_REPEATED_ROW_CHARACTERS
        if fits or length <= 2 * len(stand_in):
            break
        kept[place], total = stand_in, total - length + len(stand_in)
    return kept
