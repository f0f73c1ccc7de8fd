"""The one tabular method: a feature set, a preprocessing scheme, a learner, a tuning rule and heads."""
