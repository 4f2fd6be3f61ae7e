"""Scoring and calibrating models on labelled sets."""
