"""Learners that estimate values from sampled episodes."""
