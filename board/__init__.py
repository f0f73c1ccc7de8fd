"""The reference leaderboard: the built-in methods' rows on the standard suite, as a pack for each dataset."""
