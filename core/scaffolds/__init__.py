"""The files that `bench new` writes."""
