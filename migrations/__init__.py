"""Alembic migrations, installed as `webapp.migrations`."""
