"""A backend for Label Studio's pre-annotations."""
