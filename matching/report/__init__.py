"""The model selection report, and the smaller files that go with it."""
