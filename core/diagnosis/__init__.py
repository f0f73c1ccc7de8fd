"""Naming the state of new recordings: what `bench diagnose` fits, and what it reports."""
