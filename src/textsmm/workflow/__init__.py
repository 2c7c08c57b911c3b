"""The pipeline: its params, its stages, and their tracking in MLflow."""
