"""Checking a model against a user's own judgements: `sample`, and `evaluate --labels`."""
