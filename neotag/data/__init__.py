"""What the columns of a table mean, and joining graphs, tags and clusters by id."""
