"""Recipes: small TOML files, and the commands that follow them."""
