"""The functions that users call, and the table of method names."""
