"""What every process that runs MLflow for us is told. This module does not import MLflow."""

from pathlib import Path
from urllib.parse import quote

# MLflow reads these as it is imported.
ENVIRONMENT = {"MLFLOW_DISABLE_TELEMETRY": "true"}


def sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(str(path))}"
