"""Pairs of records as rows of similarities."""
