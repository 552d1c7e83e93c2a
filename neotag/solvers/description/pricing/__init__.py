"""Column generation: pricing whole descriptors, where only the tags that they share tie the clusters."""
