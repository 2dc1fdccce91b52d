"""The choice of candidate pairs, so that nothing needs the full product of the tables."""
