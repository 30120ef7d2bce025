"""Results as LaTeX, terminal tables and JSON."""
