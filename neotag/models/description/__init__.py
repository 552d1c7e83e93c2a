"""The description formulations, as Pyomo AbstractModels."""
