"""What a sweep leaves behind: records, tables and MLflow runs."""
