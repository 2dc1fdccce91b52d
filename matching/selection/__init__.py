"""Everything that learns from labels: blocking, the search, and the final fit. It sees no test label."""
