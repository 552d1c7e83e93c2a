"""What is optimised. No solver is named here."""
