"""The queue, and the workers that score it."""
