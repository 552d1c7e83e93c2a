"""One file a clustering method. The registry finds its `method` under the file's name."""
