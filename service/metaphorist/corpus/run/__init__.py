"""Scoring a corpus into a stream or a folder, resumably."""
