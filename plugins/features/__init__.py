"""Built-in feature sets."""
