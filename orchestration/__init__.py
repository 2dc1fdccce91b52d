"""Projects, the Dagster pipeline, MLflow tracking and the command line."""
