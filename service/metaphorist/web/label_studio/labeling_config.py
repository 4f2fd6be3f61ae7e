"""What a Label Studio project's labeling configuration (XML) asks of a prediction."""

import re
from dataclasses import dataclass
from typing import Any, Self
from xml.etree import ElementTree

from metaphorist.errors import InputError

MAX_CONFIG_CHARACTERS = 1_000_000

_DATA_PATH = re.compile(r"\$([^$]+)")

_Tag = dict[str, str]  # attributes, by lower-case name: Label Studio ignores their case


@dataclass(frozen=True)
class LabelingConfig:
    """`model` and `threshold` come from the Labels tag's `model` and `model_score_threshold`."""

    from_name: str
    to_name: str
    data_path: str
    label: str
    model: str | None
    threshold: float | None

    @classmethod
    def parse(cls, xml: str, *, field: str) -> Self:
        """An `InputError` names `field`, the request field that brought the XML."""
        try:
            labels, label, text = _choose_label(_read_choices(xml))
            return cls(
                from_name=labels["name"],
                to_name=text["name"],
                data_path=_data_path(text),
                label=label.get("alias") or label["value"],  # results hold the alias, if any
                model=labels.get("model"),
                threshold=_threshold(labels),
            )
        except ValueError as error:
            raise InputError(f"{field}: {error}", field=field) from None

    def text_of(self, data: dict[str, Any]) -> str | None:
        """A task's text, or None if its data has none at the Text tag's `$path`."""
        value: Any = data
        for key in [self.data_path] if self.data_path in data else self.data_path.split("."):
            if not isinstance(value, dict) or key not in value:
                return None
            value = value[key]
        if isinstance(value, dict | list):
            return None
        # A table's cell may be empty or a number. Half an emoji becomes "?", of the same length.
        return "" if value is None else str(value).encode(errors="replace").decode()


def _read_choices(xml: str) -> list[tuple[_Tag, _Tag, _Tag]]:
    """Each Label that can be put on a Text, as (Labels, Label, Text)."""
    if len(xml) > MAX_CONFIG_CHARACTERS:
        raise ValueError(f"it has {len(xml):,} characters; the limit is {MAX_CONFIG_CHARACTERS:,}.")
    if "<!DOCTYPE" in xml:  # its entities could expand beyond any limit
        raise ValueError("remove the DOCTYPE.")
    try:
        root = ElementTree.fromstring(xml.strip())
    except (ElementTree.ParseError, UnicodeError):
        raise ValueError("this is not well-formed XML.") from None
    texts: dict[str, _Tag] = {}
    pairs: list[tuple[_Tag, _Tag]] = []
    labels: _Tag = {}
    for element in root.iter():
        kind, tag = element.tag.lower(), {k.lower(): v for k, v in element.attrib.items()}
        if kind == "text" and "name" in tag:
            texts[tag["name"]] = tag
        elif kind.endswith("labels"):
            labels = tag if kind == "labels" else {}
        elif kind == "label" and "name" in labels and "value" in tag:
            pairs.append((labels, tag))
    return [
        (labels, label, texts[labels["toname"]])
        for labels, label in pairs
        if labels.get("toname") in texts
    ]


def _choose_label(choices: list[tuple[_Tag, _Tag, _Tag]]) -> tuple[_Tag, _Tag, _Tag]:
    if not choices:
        raise ValueError("it needs a Labels tag with a Label, whose toName names a Text tag.")
    for attribute in ("predicted_values", "value"):
        named = [c for c in choices if c[1].get(attribute, "").strip().lower() == "metaphor"]
        if len(named or choices) == 1:
            return (named or choices)[0]
    raise ValueError(
        "it is not clear which Label is for metaphors. "
        'Give exactly one the value "Metaphor", or add predicted_values="metaphor" to it.'
    )


def _data_path(text: _Tag) -> str:
    found = _DATA_PATH.fullmatch(text.get("value", ""))
    if not found or text.get("valuetype") == "url":
        raise ValueError(
            'the Text tag must show one field of the task itself, as value="$text" does. '
            "Texts behind a URL are not fetched."
        )
    return found[1]


def _threshold(labels: _Tag) -> float | None:
    given = labels.get("model_score_threshold")
    if given is None:
        return None
    if not re.fullmatch(r"0?\.[0-9]+|0|1(\.0+)?", given.strip()):
        raise ValueError("model_score_threshold must be a number from 0 to 1, such as 0.4.")
    return float(given)
