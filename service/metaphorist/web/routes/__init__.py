"""The routes, and their OpenAPI spec."""
