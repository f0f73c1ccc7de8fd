"""Whether a dataset can be trusted: what `bench inspect` looks for, and its page."""
