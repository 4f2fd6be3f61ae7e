"""Users' files: a module for each format."""
