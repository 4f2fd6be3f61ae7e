"""Start an installed `metaphorist` command, and check and time its first answers.

python -m benchmarks.installed PATH/TO/bin/metaphorist
"""

import sys

from benchmarks.service import Service

TEXTS = ["He absorbed the costs for the accident", "The sponge absorbed the water"]


def main() -> None:
    with Service(command=[*sys.argv[1:], "serve"]) as service:
        documents = service.detect(texts=TEXTS)["documents"]
        verbs = [t for d in documents for t in d["sentences"][0]["tokens"] if t["pos"] == "VERB"]
        print(f"Ready in {service.ready_s:.2f} s; absorbed: {[v['probability'] for v in verbs]}")
        assert [verb["metaphor"] for verb in verbs] == [True, False]


if __name__ == "__main__":
    main()
