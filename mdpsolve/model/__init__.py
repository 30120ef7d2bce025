"""The frozen model, policies, and what a number means."""
