"""From files to graphs, vectors, tags, clusters and tables, and several files joined by id."""
