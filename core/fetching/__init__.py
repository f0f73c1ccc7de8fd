"""Downloading public datasets."""
