"""The script that MLflow stores with a registered model, in place of a pickle."""

from mlflow.models import set_model

from orchestration.tracking.serving import LookUp

set_model(LookUp())
