"""What a Label Studio project's labeling configuration (XML) asks of a prediction."""

import re
from dataclasses import dataclass
from typing import Any, Self
from xml.etree import ElementTree

from metaphorist.errors import InputError
from metaphorist.fields import FINDINGS

MAX_CONFIG_CHARACTERS = 1_000_000

_DATA_PATH = re.compile(r"\$([^$]+)")

_Tag = dict[str, str]  # attributes, by lower-case name: Label Studio ignores their case


@dataclass(frozen=True)
class Attribute:
    """A per-region Choices or TextArea tag that is named after a field of a token."""

    field: str
    from_name: str
    choices: dict[str, str] | None  # what results hold, by value in lower case

    def fill(self, value: object) -> tuple[str, dict[str, list[str]]] | None:
        """A result's type and value, unless the tag has no place for this value."""
        if value is None:
            return None
        if self.choices is None:
            return "textarea", {"text": [str(value)]}
        choice = self.choices.get(str(value).lower())
        return ("choices", {"choices": [choice]}) if choice else None


@dataclass(frozen=True)
class LabelingConfig:
    """`model` and `threshold` come from the Labels tag's `model` and `model_score_threshold`."""

    from_name: str
    to_name: str
    data_path: str
    label: str
    model: str | None
    threshold: float | None
    attributes: tuple[Attribute, ...]

    @classmethod
    def parse(cls, xml: str, *, field: str) -> Self:
        """An `InputError` names `field`, the request field that brought the XML."""
        try:
            root = _parse(xml)
            labels, label, text = _choose_label(_read_choices(root))
            return cls(
                from_name=labels["name"],
                to_name=text["name"],
                data_path=_data_path(text),
                label=label.get("alias") or label["value"],  # results hold the alias, if any
                model=labels.get("model"),
                threshold=_threshold(labels),
                attributes=_read_attributes(root, text["name"]),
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


def _parse(xml: str) -> ElementTree.Element:
    if len(xml) > MAX_CONFIG_CHARACTERS:
        raise ValueError(f"it has {len(xml):,} characters; the limit is {MAX_CONFIG_CHARACTERS:,}.")
    if "<!DOCTYPE" in xml:  # its entities could expand beyond any limit
        raise ValueError("remove the DOCTYPE.")
    try:
        return ElementTree.fromstring(xml.strip())
    except (ElementTree.ParseError, UnicodeError):
        raise ValueError("this is not well-formed XML.") from None


def _read_tag(element: ElementTree.Element) -> tuple[str, _Tag]:
    return element.tag.lower(), {name.lower(): value for name, value in element.attrib.items()}


def _read_attributes(root: ElementTree.Element, to_name: str) -> tuple[Attribute, ...]:
    elements = {}
    for element in root.iter():
        kind, tag = _read_tag(element)
        is_per_region = tag.get("perregion", "").lower() == "true" and tag.get("toname") == to_name
        field = tag.get("name", "").lower()
        if kind in ("choices", "textarea") and is_per_region and field in FINDINGS:
            elements[field] = kind, tag["name"], element
    return tuple(
        Attribute(field, name, _read_values(element) if kind == "choices" else None)
        for field, (kind, name, element) in elements.items()
    )


def _read_values(choices: ElementTree.Element) -> dict[str, str]:
    tags = [tag for kind, tag in map(_read_tag, choices.iter()) if kind == "choice"]
    return {
        tag["value"].lower(): tag.get("alias") or tag["value"] for tag in tags if "value" in tag
    }


def _read_choices(root: ElementTree.Element) -> list[tuple[_Tag, _Tag, _Tag]]:
    """Each Label that can be put on a Text, as (Labels, Label, Text)."""
    texts: dict[str, _Tag] = {}
    pairs: list[tuple[_Tag, _Tag]] = []
    labels: _Tag = {}
    for kind, tag in map(_read_tag, root.iter()):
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
