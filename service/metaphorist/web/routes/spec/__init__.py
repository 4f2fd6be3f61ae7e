"""The OpenAPI spec, and its page for people."""
