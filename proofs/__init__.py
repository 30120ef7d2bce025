"""The theorems behind mdpsolve, as derivations that are checked step by step and printed as a handout."""
