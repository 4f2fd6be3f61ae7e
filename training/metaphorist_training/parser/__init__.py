"""The embedded parser: its network, recipe and export."""
