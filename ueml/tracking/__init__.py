"""Result files to MLflow runs."""
