"""Content words of religious forums, labelled by Reimann and Scheffler 2024. Not for training."""

from pathlib import Path

from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.tables import label, read_table


def read_reddit(data: Path) -> list[Example]:
    """The file has a row per labelled word. Other tokens get no label, and the tag X."""
    sentences: dict[str, Example] = {}

    def add(place: str, gold: str, text: str, tag: str, index: str) -> None:
        if place not in sentences:
            tokens = text.split()
            post, sentence_id = place.split()
            unknown = ["X"] * len(tokens)
            sentences[place] = Example(tokens, [None] * len(tokens), post, sentence_id, pos=unknown)
        example = sentences[place]
        if example.pos is None or not 0 <= int(index) < len(example.tokens):
            raise ValueError(f"its sentence has no token {int(index)}")
        example.labels[int(index)], example.pos[int(index)] = label(gold), tag

    columns = ("index", "label", "sentence", "pos", "w_index")
    read_table(data / "reddit" / "train_dmip.tsv", columns, add)
    return list(sentences.values())
