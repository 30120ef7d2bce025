"""Models and policies in files."""
