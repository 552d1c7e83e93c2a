"""The experiments of the two papers, with our figures beside the published ones."""
