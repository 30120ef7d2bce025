"""One module per criterion, over one policy iteration."""
