"""The Bellman equations as SymPy objects."""
