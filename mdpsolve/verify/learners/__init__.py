"""Verdicts on learners that other people wrote."""
