"""What is kept on disk: results, and the cache."""
