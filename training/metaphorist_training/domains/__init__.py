"""Building the lexicon of source domains."""
