"""The methods for an objective that is a `ClusteringFormulation`."""
