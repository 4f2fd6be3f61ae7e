"""Each reader's time on a file of usual size, and on one of ten times that.

python -m benchmarks.formats TEXT_FILE

The text is cut into paragraphs, repeated to size, and saved by pandoc and LibreOffice.
"""

import argparse
import csv
import json
import subprocess
import tempfile
import textwrap
import time
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

from benchmarks.timing import seconds
from metaphorist.formats.documents import ReadOptions
from metaphorist.formats.opening import File
from metaphorist.formats.registry import extract
from metaphorist.formats.sandbox import Sandbox

SIZES = (10_000, 100_000)
PARAGRAPH_CHARACTERS = 400
SMALL_FILES = 1000


def paragraphs_of(text: str, words: int) -> Iterator[str]:
    for paragraph in cycle(textwrap.wrap(text, PARAGRAPH_CHARACTERS)):
        if words <= 0:
            return
        words -= len(paragraph.split())
        yield paragraph


def save(paragraphs: list[str], folder: Path) -> None:
    folder.mkdir()
    cues = textwrap.wrap(" ".join(paragraphs), 60)
    records = [{"id": n, "year": 1990, "text": text} for n, text in enumerate(paragraphs)]
    texts = {
        "a.txt": "\n\n".join(paragraphs),
        "a.md": "\n\n".join(paragraphs),
        "a.json": json.dumps(records, indent=1),
        "a.jsonl": "\n".join(map(json.dumps, records)),
        "a.srt": "\n".join(f"1\n00:00:01,000 --> 00:00:02,000\n{cue}\n" for cue in cues),
        "transcript.txt": "\n".join(f"P{n % 2}: {text}" for n, text in enumerate(paragraphs)),
        "nexis.txt": "".join(
            f"1 of 2 DOCUMENTS\n\nThe Post\n\nBYLINE: Staff\n\n{text}\n\n" for text in paragraphs
        ),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(records[0]), *(record.values() for record in records)])
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    for name, writer in (("a.docx", "docx"), ("a.xml", "tei")):
        run(["pandoc", "-s", "-f", "commonmark", "-t", writer, "-o", name, "a.md"])
    office = ["soffice", f"-env:UserInstallation={(folder.parent / 'office').as_uri()}"]
    for suffix in ("odt", "rtf", "html", "pdf", "xlsx", "xls", "ods"):
        source = "a.csv" if suffix in ("xlsx", "xls", "ods") else "a.docx"
        run([*office, "--headless", "--convert-to", suffix, source])


def milliseconds(path: Path) -> float:
    options = ReadOptions(speakers=path.stem == "transcript")
    times = (seconds(partial(extract, File(path), options), clock=time.process_time) for _ in "123")
    return 1000 * min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    text = File(parser.parse_args().text).read_text()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(words)) for words in SIZES]
        for words, folder in zip(SIZES, folders, strict=True):
            save(list(paragraphs_of(text, words)), folder)
        print(f"{'Processor time, ms':<20}" + "".join(f"{words:>9,} words" for words in SIZES))
        for name in sorted(path.name for path in folders[0].iterdir()):
            print(f"{name:<20}" + "".join(f"{milliseconds(f / name):>15.1f}" for f in folders))

        small = Path(scratch, "small.docx")
        content = "\n\n".join(paragraphs_of(text, 500)).encode()
        subprocess.run(["pandoc", "-f", "commonmark", "-o", small], input=content, check=True)
        with Sandbox() as sandbox:
            read = partial(sandbox.call, extract, File(small), ReadOptions())
            print(f"The first Word file of 500 words, in a sandbox: {seconds(read):.2f} s")
            taken = seconds(lambda: [read() for _ in range(SMALL_FILES)])
        print(f"Each further one: {1000 * taken / SMALL_FILES:.1f} ms")


if __name__ == "__main__":
    main()
