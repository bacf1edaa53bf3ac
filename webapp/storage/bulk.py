"""Inserting many rows at once."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table, insert


def insert_rows(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """A column that the rows do not name is NULL.

    PostgreSQL gets them as one value. Its driver would send a statement for each row, to be planned
    afresh with all the table's constraints, which takes several times as long.
    """
    if connection.dialect.name == "sqlite":
        connection.execute(insert(table), rows)
        return
    connection.exec_driver_sql(
        f"INSERT INTO {table.name} SELECT * FROM json_populate_recordset(NULL::{table.name}, %s)",
        (json.dumps(rows, ensure_ascii=False, default=datetime.isoformat),),
    )
