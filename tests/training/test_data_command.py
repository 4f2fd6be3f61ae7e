import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from metaphorist.cli import main
from metaphorist.errors import InputError
from metaphorist_training.datasets.sources import Catalogue, File, Source

CONTENT = b"verb,label\nabsorb,1\n"
FILE = File(
    path="set/verbs.csv",
    upstream="data/verbs.csv",
    size_bytes=len(CONTENT),
    sha256=hashlib.sha256(CONTENT).hexdigest(),
)
SOURCE = Source(credit="A test", licence="CC0", repository="a/b", commit="c0ffee", files=[FILE])


@pytest.fixture
def mirror(tmp_path):
    """A server on this machine. Returns its URL, and a function that puts a file on it."""
    root = tmp_path / "mirror"
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def publish(source, file, content):
        path = root / source.repository / source.commit / file.upstream
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    yield f"http://127.0.0.1:{server.server_port}", publish
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once(mirror, tmp_path):
    url, publish = mirror
    publish(SOURCE, FILE, CONTENT)
    assert SOURCE.fetch(FILE, tmp_path / "data", origin=url)
    assert (tmp_path / "data" / FILE.path).read_bytes() == CONTENT
    assert not SOURCE.fetch(FILE, tmp_path / "data", origin=url)


@pytest.mark.parametrize("content", [None, CONTENT[:-1], CONTENT + b"more", CONTENT.upper()])
def test_a_bad_download_is_named_and_leaves_nothing(mirror, tmp_path, content):
    url, publish = mirror
    if content:
        publish(SOURCE, FILE, content)
    with pytest.raises(InputError, match=FILE.upstream):
        SOURCE.fetch(FILE, tmp_path / "data", origin=url)
    assert not (tmp_path / "data").exists()


def test_an_edited_file_is_named_and_not_overwritten(mirror, tmp_path):
    url, publish = mirror
    publish(SOURCE, FILE, CONTENT)
    SOURCE.fetch(FILE, tmp_path, origin=url)
    (tmp_path / FILE.path).write_bytes(b"my corrections")
    with pytest.raises(InputError, match=r"verbs\.csv is damaged or was edited"):
        SOURCE.fetch(FILE, tmp_path, origin=url)
    assert (tmp_path / FILE.path).read_bytes() == b"my corrections"


def test_the_command_shows_the_terms_and_refuses_other_files(tiny_data, tmp_path, capsys):
    assert main(["data", "--from", str(tiny_data), "--data", str(tmp_path)]) == 2
    printed = capsys.readouterr()
    assert "non-commercial" in printed.out
    assert "vuamc_corpus_train.csv is damaged" in printed.err


def test_the_real_sets_come_whole_from_a_mirror(shared, mirror, tmp_path, capsys):
    url, publish = mirror
    for source in Catalogue.load().sources:
        for file in source.files:
            publish(source, file, (shared / "data" / file.path).read_bytes())
    assert main(["data", "--from", url, "--data", str(tmp_path / "data")]) == 0
    assert "50,175 labelled tokens" in capsys.readouterr().out
