"""The science: data, protocols, methods and scoring. No Hydra, Ray, Optuna or MLflow."""
