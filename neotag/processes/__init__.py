"""Work in other processes, on this machine or on a Dask cluster: the runs of a sweep, and blocks."""
