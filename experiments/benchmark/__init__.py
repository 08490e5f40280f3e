"""Time and memory of every method, scorer, reader and the report, beside their peers."""
