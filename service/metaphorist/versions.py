"""`model_version`, which changes exactly when results can."""

from metaphorist.runtime.manifest import Kind, Manifest, fingerprint

# For each kind of model, the edition of our own rules around it: tokens, lemmas, markers and so
# on. `python -m tests.canonical.refresh` raises it when the stored canonical outputs change.
RULES: dict[Kind, int] = {"mrbert": 5, "bilstm-crf": 5}


def scoring_version(manifest: Manifest, parser_version: str) -> str:
    """Covers everything but the lexicon of domains, which can be applied without a model."""
    return fingerprint(str(RULES[manifest.kind]), parser_version, manifest.version)
