"""Finding plugins by name and building them from their parameters."""
