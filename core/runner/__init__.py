"""The one loop that fits, times, stores and handles failure."""
