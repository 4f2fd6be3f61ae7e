import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import TypeAdapter

from metaphorist.reply import Reply

STORY = "Rumours flooded the town 🌊. The mayor, who had weathered worse, didn't sink.\n\n"


def flatten(value, path=()):
    """Every leaf by its path, in a form that `pytest.approx` can compare."""
    if isinstance(value, dict | list) and value:
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {p: v for key, item in items for p, v in flatten(item, (*path, key)).items()}
    return {path: value if value != [] else "empty"}


def assert_same(reply, expected):
    assert flatten(reply) == pytest.approx(flatten(expected), abs=0.001)


@pytest.mark.parametrize("model", ["mrbert", "bilstm-crf"])
@pytest.mark.parametrize(
    "fields",
    [
        {"text": STORY},
        {"text": ""},
        {"text": STORY, "offset_unit": "utf16", "threshold": 0},
        {"text": STORY, "include": "metaphors", "threshold": 0.2},
        {"text": "one line\nanother line", "line_per_sentence": True},
        {"text": STORY, "texts": None, "tokens": None, "threshold": None, "include": None},
        {"texts": ["", STORY, " ", "Time flies.", ""]},
        {"texts": []},
        {"tokens": [["Time", "flies", "."], ["New York", "", "sleeps"]]},
        {"tokens": []},
    ],
)
def test_the_reply_is_the_detectors_and_fits_the_schema(client, detector, model, fields):
    response = client.post("/detect", json={**fields, "model": model})
    assert response.headers["content-type"] == "application/json"
    assert_same(response.json(), detector.detect(**fields, model=model))
    TypeAdapter(Reply).validate_json(response.content, strict=True, extra="forbid")


def test_the_default_model_tells_a_metaphor_from_the_literal_use(client):
    texts = ["He absorbed the costs for the accident", "The sponge absorbed the water"]
    reply = client.post("/detect", json={"texts": texts}).json()
    tokens = [token for d in reply["documents"] for token in d["sentences"][0]["tokens"]]
    assert reply["model"] == "mrbert"
    assert [token["metaphor"] for token in tokens if token["text"] == "absorbed"] == [True, False]


@pytest.mark.parametrize(
    "fields",
    [
        {"text": "".join(f"On day {n}: {STORY}" for n in range(400)), "offset_unit": "utf16"},
        {"texts": [STORY * (n % 7 * n % 40) for n in range(40)]},
        {"texts": [""] * 5000},
        {"tokens": [["Prices", "soared", str(n)] * (1 if n % 500 else 400) for n in range(1500)]},
    ],
)
def test_a_long_reply_is_streamed_in_order(client, detector, fields):
    response = client.post("/detect", json={**fields, "model": "bilstm-crf"})
    assert response.headers["transfer-encoding"] == "chunked"
    assert_same(response.json(), detector.detect(**fields, model="bilstm-crf"))


def test_a_novel_goes_through_in_one_request_on_defaults(server):
    novel = "The long road ate up the last of our patience.\n" * 20_000
    [document] = server.detect(text=novel, model="bilstm-crf", include="metaphors")["documents"]
    assert document["n_words"] == 200_000
    assert document["sentences"][-1]["end"] == len(novel) - 1


def test_concurrent_requests_get_the_replies_that_they_get_alone(client):
    requests = [
        {"text": f"Case {n}. " + STORY * (n % 5), "model": model, "threshold": n % 2}
        for n in range(24)
        for model in ("mrbert", "bilstm-crf")
    ]

    def post(fields):
        return client.post("/detect", json=fields).json()

    with ThreadPoolExecutor(16) as pool:
        assert_same(list(pool.map(post, requests)), [post(fields) for fields in requests])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("content_type", [None, "application/x-www-form-urlencoded"])
def test_json_is_read_as_curl_and_windows_send_it(client, encoding, content_type):
    body = json.dumps({"text": "café"}, ensure_ascii=False).encode(encoding)
    headers = {"content-type": content_type} if content_type else {}
    reply = client.post("/detect", content=body, headers=headers).json()
    assert reply["documents"][0]["sentences"][0]["tokens"][0]["text"] == "café"


def test_models_lists_what_replies_carry(client):
    listing = client.get("/models").json()
    assert listing["default"] == "mrbert"
    assert [model["name"] for model in listing["models"]] == ["mrbert", "bilstm-crf"]
    for model in listing["models"]:
        reply = client.post("/detect", json={"text": "", "model": model["name"]}).json()
        assert (reply["model_version"], reply["threshold"]) == (
            model["version"],
            model["threshold"],
        )
        assert model["device"] in ("cpu", "cuda")


def test_the_page_may_load_nothing_from_elsewhere(client):
    response = client.get("/")
    assert response.headers["content-type"].startswith("text/html")
    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
