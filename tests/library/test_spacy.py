import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from metaphorist.fields import FINDINGS

TEXT = "🙂  Well-known critics attacked\nthe plan. They didn't like the half-baked idea."


@pytest.fixture(scope="module")
def nlp():
    """spaCy finds the factory by its entry point, which an older install of a checkout may lack."""
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    [(name, target)] = project["entry-points"]["spacy_factories"].items()
    EntryPoint(name, target, "spacy_factories").load()
    nlp = spacy.blank("en")
    nlp.add_pipe(name)
    return nlp


def marked(doc):
    return [token.text for token in doc if token._.metaphor]


def test_spacys_own_tokens_get_the_detectors_findings(nlp, detector):
    doc = nlp(TEXT)
    assert [token.text for token in doc] == [token.text for token in nlp.make_doc(TEXT)]
    sentences = detector.detect(TEXT)["documents"][0]["sentences"]
    ours = [token for sentence in sentences for token in sentence["tokens"]]
    for token in doc:
        if token.is_alpha or token.text == "n't":
            [own] = [own for own in ours if own["start"] <= token.idx < own["end"]]
            assert all(token._.get(name) == own[name] for name in ("metaphor", *FINDINGS))
        else:
            assert (token._.metaphor, token._.probability, token._.domain) == (False, 0, None)
    [verb] = [token for token in doc if token.text == "attacked"]
    assert (doc[verb._.subject].text, doc[verb._.object].text) == ("critics", "plan")
    assert [span.text for span in doc.spans["metaphors"]] == marked(doc)


def test_a_merged_token_takes_its_likeliest_word(nlp):
    doc = nlp(Doc(nlp.vocab, words=["Critics", "have attacked", "the", "plan"]))
    assert (doc[1]._.metaphor, doc[1]._.domain) == (True, "war")


@pytest.mark.parametrize("processes", [1, 2])
def test_a_stream_keeps_its_order_and_its_findings_when_stored(nlp, processes):
    texts = [TEXT, "", "Prices soared."] * 3
    stored = DocBin(docs=nlp.pipe(texts, n_process=processes, batch_size=2), store_user_data=True)
    docs = DocBin(store_user_data=True).from_bytes(stored.to_bytes()).get_docs(nlp.vocab)
    assert [marked(doc) for doc in docs] == [marked(nlp(text)) for text in texts]


def test_a_saved_pipeline_keeps_its_settings(nlp, tmp_path):
    other = spacy.blank("en")
    other.add_pipe("metaphorist", config={"model": "bilstm-crf", "threshold": 0.0})
    other.to_disk(tmp_path)
    assert marked(spacy.load(tmp_path)("We ate.")) == ["We", "ate"]
