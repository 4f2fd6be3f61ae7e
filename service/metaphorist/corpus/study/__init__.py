"""What a scored corpus shows: tables and statistics."""
