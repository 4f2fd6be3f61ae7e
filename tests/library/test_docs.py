import re
from pathlib import Path

import metaphorist.library.spacy  # noqa: F401  (an installed package has an entry point for this)


def test_the_examples_of_the_python_page_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    Path("posts.txt").write_text("Prices soared.\nCritics attacked the plan.\n")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["densities"] == list(names["dataset"]["density"])
    assert "war" in set(names["words"]["domain"])
