"""One model as one HTML file, which works offline."""
