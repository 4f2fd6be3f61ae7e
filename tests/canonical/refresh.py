"""Store the canonical outputs anew: python -m tests.canonical.refresh

Where they have changed under the same version, this raises that model's number in `RULES`.
Add to inputs.txt only together with the rule that the addition shows.
"""

from pathlib import Path

from metaphorist import Detector, versions
from tests.canonical import outputs

if __name__ == "__main__":
    detector = Detector.load(device="cpu")
    source = Path(versions.__file__)
    for model in detector.models:
        stored, computed = outputs.read(model), outputs.compute(detector, model)
        if stored["version"] == computed["version"]:
            if outputs.agree(stored, computed):
                continue
            old = versions.RULES[model]
            versions.RULES[model] = old + 1
            text = source.read_text("utf-8")
            source.write_text(text.replace(f'"{model}": {old}', f'"{model}": {old + 1}'), "utf-8")
            computed["version"] = Detector.load(model, device="cpu").scoring_versions[model]
        outputs.write(model, computed)
        print(f"{model}: {stored['version']} is now {computed['version']}")
