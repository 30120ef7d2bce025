"""Speed beside other tools, measured in one run."""
