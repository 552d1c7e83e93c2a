"""The NEO-K-Means objective and its relaxations."""
