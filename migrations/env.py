"""Alembic's entry point. `webapp serve` passes a connection that holds the migration lock."""

from alembic import context

from webapp.storage.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
