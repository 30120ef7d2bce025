"""What the text of a learner shows, where it could not be run."""
