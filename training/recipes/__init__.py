"""Recipes: small TOML files, and the code that follows each kind."""
