"""An output folder's report."""
