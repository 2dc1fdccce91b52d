"""A similarity map proposed from the data, with no questions asked."""
