"""How covers are found: the methods, and the searches, relaxations and bounds that they share."""
