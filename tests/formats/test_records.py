import json

import pytest

from metaphorist import InputError

RECORDS = [{"id": 1, "text": "Go.", "year": 1990}, {"id": 2, "text": "Stop.", "year": None}]


@pytest.mark.parametrize("filename", ["a.json", "a.jsonl", ""])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"count": 2, "data": RECORDS}, indent=2),
        '{"data": [\n' + ",\n".join(map(json.dumps, RECORDS)) + "\n]}",
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
        "\r\n".join(map(json.dumps, RECORDS)),
    ],
)
def test_json_gives_a_document_per_object_however_it_is_laid_out(read, filename, content):
    assert [(d.id, d.text, d.columns) for d in read(filename, content).documents] == [
        ("1", "Go.", {"year": 1990}),
        ("2", "Stop.", {"year": None}),
    ]


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    "bad", ['{"gone": true}', '{"text": "\\ud83d"}', '{"text": 7}', '{"text": "Cut', "7"]
)
def test_one_bad_record_does_not_lose_its_file(read, bad, place):
    lines = [json.dumps(record) for record in RECORDS]
    lines.insert(place, bad)
    result = read("a.jsonl", "\n".join(lines))
    assert [document.text for document in result.documents] == ["Go.", "Stop."]
    assert [message[:6] for message in result.notes.skipped] == [f"Line {place + 1}"]


def test_many_bad_records_are_counted(read):
    notes = read("a.jsonl", '{"text": "Go."}\n' + "{}\n" * 100).notes
    assert (notes.n_skipped, notes.skipped[-1]) == (100, "80 more records are left out.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{"body": "Go."}, {"body": "So."}]', "--text-column: body"),
        (json.dumps({"posts": RECORDS, "replies": RECORDS}), "posts, replies"),
        ('[{"text": "Go."},\n {"text" "So."}]', "Line 2 is not JSON"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["key", "arrays", "syntax", "depth"],
)
def test_json_that_cannot_be_read_says_why(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read("a.json", content)
