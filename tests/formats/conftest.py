import io
import subprocess
import zipfile

import pytest

from metaphorist.formats.documents import ReadOptions
from metaphorist.formats.opening import File
from metaphorist.formats.registry import extract


@pytest.fixture
def read():
    """Reads a file's content under a file name."""

    def read(filename, content, **options):
        content = content.encode() if isinstance(content, str) else content
        return extract(File(content, "f", filename), ReadOptions(**options))

    return read


@pytest.fixture
def paragraphs(read):
    def paragraphs(filename, content):
        (document,) = read(filename, content).documents
        return document.text.split("\n\n")

    return paragraphs


@pytest.fixture(scope="session")
def archive():
    def pack(parts, method=zipfile.ZIP_DEFLATED):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", method) as target:
            for name, content in parts.items():
                target.writestr(name, content)
        return packed.getvalue()

    return pack


@pytest.fixture(scope="session")
def libreoffice(program, tmp_path_factory):
    """Saves files under another suffix, beside them."""
    profile = tmp_path_factory.mktemp("libreoffice").as_uri()

    def save(target, *paths):
        command = [program("soffice"), f"-env:UserInstallation={profile}", "--headless"]
        command += ["--convert-to", target, "--outdir", paths[0].parent, *paths]
        subprocess.run(command, check=True, capture_output=True, timeout=300)

    return save
