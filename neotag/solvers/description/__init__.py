"""neotag's own algorithms for description problems."""
