"""Checks and changes that apply to every protocol's tasks."""
