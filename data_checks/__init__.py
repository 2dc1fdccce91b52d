"""Great Expectations suites on a project's sources, on its splits, and on drift from the champion's data."""
