"""What Python callers need beside the detector: their iterables, tables, notebooks and spaCy."""
