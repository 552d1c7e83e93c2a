"""A grid of runs that is saved as it goes, in local processes or on Dask."""
