"""The store, its records and the dashboard. Nothing else imports MLflow."""
