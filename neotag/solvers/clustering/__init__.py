"""The clustering methods and the steps they share."""
