"""What the cells and columns of a table mean, for files and DataFrames alike."""
