"""How models are solved."""
