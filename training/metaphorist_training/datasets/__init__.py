"""Readers for the labelled and unlabelled sets."""
