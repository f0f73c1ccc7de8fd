"""What the studies share: running named jobs, measuring cost, and setting scores beside published ones."""
