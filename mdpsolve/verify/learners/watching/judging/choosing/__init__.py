"""How a watched learner chooses its actions."""
