"""Models of the model checkers Storm and PRISM."""
