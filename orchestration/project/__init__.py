"""A project: its file of settings, its folder, its sources and what it keeps between runs."""
