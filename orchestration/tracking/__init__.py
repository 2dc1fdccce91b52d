"""MLflow: runs, the model registry and the served model. No other package imports it."""

import os

PAGES_VARIABLE = "SAMEWISE_MLFLOW_PAGES"
"""Set by `samewise ui`: the address of each project's MLflow UI, as JSON."""

# MLflow reads these when it is imported. The first two stop it from calling home.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")  # It logs the errors that it also raises.
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
# Its own default tries an unreachable server for minutes.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")
