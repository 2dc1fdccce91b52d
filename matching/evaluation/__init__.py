"""How good the decisions are, and how sure we can be of that."""
