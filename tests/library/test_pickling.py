import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys

import datasets
import pytest

from metaphorist import Detector, InputError, ModelError
from metaphorist.runtime.manifest import shipped_folder

TEXTS = ["Critics attacked the plan.", "We ate.", "Prices soared.", ""]

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def test_a_pickle_is_small_and_loads_the_models_once(detector):
    pickled = pickle.dumps(detector)
    first, second = pickle.loads(pickled), pickle.loads(pickled)
    assert len(pickled) < 1000
    assert first.detect(texts=TEXTS) == detector.detect(texts=TEXTS)
    assert first is not second
    assert first.models["mrbert"] is second.models["mrbert"]


def test_a_pickle_refuses_other_weights_in_its_folder(tmp_path):
    folder = shutil.copytree(shipped_folder("bilstm-crf"), tmp_path / "own")
    pickled = pickle.dumps(Detector.load(folder))
    shutil.rmtree(folder)
    shutil.copytree(shipped_folder("mrbert"), folder)
    with pytest.raises(ModelError, match="have changed"):
        pickle.loads(pickled)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_of_processes_gives_the_same_replies_and_errors(detector, method):
    texts = [*TEXTS, "Prices soared. " * 600]  # which takes threads, here first and then there
    expected = [detector.detect(text) for text in texts]
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(detector.detect, texts).get(300) == expected
        with pytest.raises(InputError) as raised:
            pool.apply_async(detector.detect, [3]).get(300)
    assert raised.value.field == "text"


def test_a_dataset_is_mapped_by_processes_and_then_read_from_its_cache(detector, tmp_path):
    def count(batch):
        return {"count": [document["n_metaphors"] for document in detector.stream(batch["text"])]}

    datasets.Dataset.from_dict({"text": TEXTS}).save_to_disk(tmp_path)
    first = datasets.load_from_disk(tmp_path).map(count, batched=True, num_proc=2)
    assert list(first["count"]) == count({"text": TEXTS})["count"]
    again = datasets.load_from_disk(tmp_path).map(count, batched=True, num_proc=2)
    assert again.cache_files == first.cache_files != []


def test_the_hash_is_the_same_in_another_process_and_follows_the_domains(tmp_path):
    scheme = tmp_path / "domains.csv"
    scheme.write_text("lemma,domain\nattack,sport\n")
    program = (
        "import sys; from datasets.fingerprint import Hasher; from metaphorist import Detector;"
        "print(*(Hasher.hash(Detector.load('bilstm-crf', domains=d)) for d in (None, sys.argv[1])))"
    )
    env = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", program, scheme], env=env, text=True)
    used = [Detector.load("bilstm-crf", domains=domains) for domains in (None, scheme)]
    for detector in used:
        detector.detect(texts=TEXTS)
    hashes = [datasets.fingerprint.Hasher.hash(detector) for detector in used]
    assert printed.split() == hashes
    assert hashes[0] != hashes[1]
