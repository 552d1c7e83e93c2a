"""Making a cover satisfy constraints, improving it under them, and proving that none can."""
