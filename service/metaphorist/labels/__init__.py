"""A user's own labels, for `evaluate --labels` and for fine-tuning."""
