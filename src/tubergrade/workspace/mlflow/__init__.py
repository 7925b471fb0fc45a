"""Every call to MLflow: the store, publishing, the registry and serving."""
