"""One module per method. Importing them registers their steps."""
