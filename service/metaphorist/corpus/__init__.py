"""Files and folders in; annotated files, tables and a report out."""
