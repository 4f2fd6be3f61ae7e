import csv
import io

import pytest


@pytest.fixture
def study(detect, write):
    """Runs `detect` on rows of a table into `out`, with the quick model."""

    def run(rows, *options):
        text = io.StringIO()
        writer = csv.DictWriter(text, rows[0])
        writer.writeheader()
        writer.writerows(rows)
        write("a.csv", text.getvalue())
        return detect("a.csv", "--output", "out", "--model", "bilstm-crf", *options)

    return run
