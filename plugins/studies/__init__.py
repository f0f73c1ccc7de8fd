"""Built-in studies: their experiments and published values."""
