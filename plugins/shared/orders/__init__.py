"""Order tracking, the evidence drawn from it, and the classifiers that weigh that evidence."""
