"""Verdicts, with their reasons."""
