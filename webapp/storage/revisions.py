"""The schema's revisions, which Alembic applies."""

from importlib.resources import files

from sqlalchemy import Connection, inspect

# The newest migration. Knowing it here saves loading Alembic when there is nothing to do.
HEAD = "0002"


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def apply_missing(connection: Connection) -> None:
    """Bring the schema to `HEAD` within the connection's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    folder = str(files("webapp.migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    command.upgrade(config, "head")
