import httpx
import pytest

TEXT = "🙂 He absorbed the costs.\r\n\r\nThen 👨‍👩‍👧 grief gnawed at him, and prices soared."


def config(labels='<Label value="Metaphor"/>', options="", text='value="$text"'):
    return (
        f'<View><Labels name="tags" toName="body" {options}>{labels}</Labels>'
        f'<Text name="body" {text}/></View>'
    )


def predict(client, *data, xml=None, **options):
    tasks = [{"id": number, "data": fields} for number, fields in enumerate(data)]
    body = {"tasks": tasks, "label_config": xml or config(), "project": "1.1", "params": {}}
    return client.post("/label-studio/predict", json=body, **options)


def version(client, xml):
    return client.post("/label-studio/setup", json={"schema": xml}).json()["model_version"]


def test_each_task_gets_the_metaphors_that_detect_finds(client):
    texts = [TEXT, "", "Prices soared."]
    results = predict(client, *({"text": text} for text in texts)).json()["results"]
    reply = client.post("/detect", json={"texts": texts, "include": "metaphors"}).json()
    assert results[0]["result"]
    for text, result, document in zip(texts, results, reply["documents"], strict=True):
        assert result["model_version"] == version(client, config())
        assert 0 <= result["score"] <= 1
        assert result["result"] == [
            {
                "from_name": "tags",
                "to_name": "body",
                "type": "labels",
                "score": token["probability"],
                "value": {
                    "start": token["start"],
                    "end": token["end"],
                    "text": text[token["start"] : token["end"]],
                    "labels": ["Metaphor"],
                },
            }
            for sentence in document["sentences"]
            for token in sentence["tokens"]
        ]


@pytest.mark.parametrize(
    ("labels", "chosen"),
    [
        ('<Label value="Figurative"/>', "Figurative"),
        ('<Label value="Literal"/><View><Label value="METAPHOR"/></View>', "METAPHOR"),
        ('<Label value="Metaphor"/><Label value="MRW" predicted_values="metaphor"/>', "MRW"),
        ('<Label value="Metaphor" alias="M"/>', "M"),
    ],
)
def test_label_comes_from_the_configuration(client, labels, chosen):
    [result] = predict(client, {"text": TEXT}, xml=config(labels)).json()["results"]
    assert {tuple(region["value"]["labels"]) for region in result["result"]} == {(chosen,)}


def test_text_comes_from_the_field_that_is_shown(client):
    xml = config(options='model_score_threshold="0"', text='value="$post.body"')
    data = [{"text": "no", "post": {"body": body}} for body in ("Yes, this.", 1984, None)]
    results = predict(client, *data, xml=xml).json()["results"]
    words = [[region["value"]["text"] for region in result["result"]] for result in results]
    assert words == [["Yes", "this"], ["1984"], []]


def test_tags_named_after_fields_are_filled_for_each_region(client):
    tags = (
        '<TextArea name="Domain" toName="body" perRegion="true"/>'
        '<Choices name="kind" toName="body" perRegion="true">'
        '<Choice value="Direct"/><Choice value="Indirect"/></Choices>'
        '<TextArea name="novelty" toName="body"/>'  # for the whole text
    )
    plain = config(options='model_score_threshold="0"')
    xml = plain.replace("</View>", f"{tags}</View>")
    text = "They attack the flood."
    [result] = predict(client, {"text": text}, xml=xml).json()["results"]
    [document] = client.post("/detect", json={"text": text, "threshold": 0}).json()["documents"]
    regions = {}
    for region in result["result"]:
        value = region["value"][{"textarea": "text"}.get(region["type"], region["type"])]
        regions.setdefault(region["id"], {})[region["from_name"]] = value
    assert list(regions.values()) == [
        {"tags": ["Metaphor"]}
        | ({"Domain": [token["domain"]]} if token["domain"] else {})
        | ({"kind": [token["kind"].title()]} if token["kind"] else {})
        for token in document["sentences"][0]["tokens"][:4]
    ]
    assert list(regions.values())[1]["Domain"] == ["war"]
    assert result["model_version"] == version(client, xml) != version(client, plain)


def test_version_changes_with_the_model_and_the_threshold(client):
    options = ["", 'model="bilstm-crf"', 'model_score_threshold="0.987"']
    assert len({version(client, config(options=option)) for option in options}) == 3


def test_project_may_connect_before_it_has_an_interface(client):
    assert version(client, "<View></View>") == version(client, config())


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ("<View>", "not well-formed"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><View/>', "DOCTYPE"),
        ('<View><Text name="body" value="$text"/></View>', "needs a Labels tag"),
        (config('<Label value="Who"/><Label value="Where"/>'), "which Label"),
        (config(text='value="$url" valueType="url"'), "not fetched"),
        (config(options='model_score_threshold="40"'), "from 0 to 1"),
        (config(options='model="other"'), "no such model"),
    ],
)
def test_unusable_configuration_is_refused_with_its_cause(client, xml, cause):
    setup = client.post("/label-studio/setup", json={"schema": xml})
    for response in (setup, predict(client, {"text": TEXT}, xml=xml)):
        assert response.status_code == 422
        assert cause in response.json()["error"]["message"]


def test_task_without_its_text_is_named(client):
    error = predict(client, {"text": "a"}, {"title": "b"}).json()["error"]
    assert (error["field"], error["message"][:8]) == ("tasks", "tasks[1]")


def test_works_with_a_key_through_the_queue_and_keeps_secrets(start_server, wait_until):
    server = start_server(env={"METAPHORIST_API_KEY": "the-key", "METAPHORIST_LOG_LEVEL": "debug"})
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        assert client.get("/label-studio/health").json() == {"status": "UP"}
        assert predict(client, {"text": TEXT}).status_code == 401
        client.auth = ("anyone", "the-key")
        responses = [
            client.post("/label-studio/setup", json={"schema": config(), "access_token": "SECRET"}),
            client.post("/label-studio/setup", json={"schema": ["SECRET"]}),
            client.post("/label-studio/predict", json={"params": {"password": "SECRET"}}),
            predict(client, {"text": "Three SECRET words."}),
            client.post("/label-studio/webhook", json={"action": "SECRET"}),
        ]
    assert [response.status_code for response in responses] == [200, 422, 422, 200, 200]
    assert server.metric("metaphorist_words_total") == 3
    wait_until(lambda: "/label-studio/webhook" in str(server.logs()))
    refusals = [response.text for response in responses if response.is_error]
    assert "SECRET" not in str([server.logs(), refusals])
