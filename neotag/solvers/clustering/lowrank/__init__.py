"""The fast Burer-Monteiro solver."""
