"""From stored probabilities to scores, intervals and ranks."""
