"""Serving MrBERT."""
