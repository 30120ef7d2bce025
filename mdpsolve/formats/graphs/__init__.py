"""Models in the file formats of graph tools."""
