"""The Dagster job: its steps, the session that they share, its triggers and its storage."""
