"""The proof checker: all that must be right for an accepted theorem to follow from what it assumes."""
