"""Keeping a model good as records and labels arrive: lasting splits, promotion, profiles, reviews and cluster ids."""
