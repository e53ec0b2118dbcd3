"""Where the systems are kept: SQLite in memory, or a schema of memtest's own in the user's test database."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sql
from sqlalchemy.engine import URL, Connection
from sqlalchemy.exc import ArgumentError, SQLAlchemyError
from sqlalchemy.schema import CreateSchema, DropSchema

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.io.extras import missing_extra
from memtest._systems.config import SystemsWorkflow
from memtest._systems.tables import SystemTable

_CONNECT_SECONDS = 10


class Database:
    """Lasts for a run. Raises SpecError for a database that is named wrongly."""

    def __init__(self, workflow: SystemsWorkflow) -> None:
        self._metadata = sql.MetaData()
        self.tables = {name: SystemTable(name, kinds, self._metadata) for name, kinds in workflow.systems.items()}
        self._variable, self._timeout = workflow.database_variable, workflow.timeout
        self._secrets: list[str] = []
        self.private = self._variable is None
        """Nothing can reach it but through memtest's one connection."""
        if self._variable is None:
            # Without a pool, each connection is a new and empty database.
            self._engine = sql.create_engine(
                "sqlite://", poolclass=sql.NullPool, connect_args={"check_same_thread": False}, hide_parameters=True
            )
        else:
            self._engine = self._create_engine(self._read_url(self._variable))
        digests = [table.digest() for table in self.tables.values() if self._engine.dialect.name == "postgresql"]
        self.digests = sql.select(*digests) if digests else None
        """One query for a hash of each table, where the database has one."""

    @contextmanager
    def open(self, namespace: str) -> Iterator[tuple[Connection, str | None]]:
        """A connection to new and empty tables, and the schema that holds them. Leaving the block removes it."""
        schema = None if self.private else namespace.replace("-", "_")
        with self.guarded("set up"):
            connection = self._engine.connect()
        driver, made = connection.connection.driver_connection, False
        try:
            with self.guarded("set up"):
                if schema is not None:
                    # Never "if not exists": memtest drops only what it has made.
                    connection.execute(CreateSchema(schema))
                    connection.commit()
                    made = True
                    self._confine(connection, schema)
                self._metadata.create_all(connection, checkfirst=False)
                connection.commit()
            yield connection, schema
        finally:
            if connection.in_transaction():
                _interrupt(driver)
            # Not back to the pool: a tool may have left settings on it.
            with suppress(SQLAlchemyError):
                connection.invalidate()
                connection.close()
            if made and schema is not None:
                self._drop(schema)

    @contextmanager
    def guarded(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, ValueError) as error:
            place = f" in the database that {self._variable} names" if self._variable else ""
            reason = self.redact(" ".join(str(getattr(error, "orig", None) or error).split()))
            raise CouldNotTest(f"memtest could not {verb} the outside systems{place}: {reason}") from None

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "(redacted)")
        return text

    def close(self) -> None:
        self._engine.dispose()

    def _confine(self, connection: Connection, schema: str) -> None:
        connection.execution_options(schema_translate_map={None: schema})
        if connection.dialect.name == "postgresql":
            # With this, a tool's plain SQL finds memtest's tables, and none of the user's by accident.
            settings = "select set_config('search_path', :path, false), set_config('statement_timeout', :limit, false)"
            connection.execute(sql.text(settings), {"path": schema, "limit": f"{max(self._timeout, 1) * 1000:.0f}"})

    def _drop(self, schema: str) -> None:
        with self.guarded(f"remove the schema {schema} of"), self._engine.begin() as connection:
            self._confine(connection, schema)
            if not (cascade := connection.dialect.name == "postgresql"):
                self._metadata.drop_all(connection)
            connection.execute(DropSchema(schema, cascade=cascade))

    def _read_url(self, variable: str) -> URL:
        example = "postgresql://user:password@host/database"
        if not (text := os.environ.get(variable, "").strip()):
            fix = f"Set it to your test database's URL, such as {example}, or remove this line to use SQLite."
            raise SpecError(f"The environment variable {variable} is not set.", fix)
        try:
            url = sql.make_url(text)
        except (ArgumentError, ValueError):
            raise SpecError(f"{variable} does not hold a database's URL.", f"Write it as in {example}.") from None
        if "@" in (url.host or ""):
            raise SpecError(f"The URL in {variable} can be read in two ways.", "Write each @ in its password as %40.")
        if url.get_backend_name() == "sqlite":
            cause = f"{variable} names a SQLite file, in which memtest can make no schema of its own."
            raise SpecError(cause, "Remove this line: SQLite is the default.")
        self._secrets = [secret for secret in (text, url.password, *url.normalized_query.get("password", ())) if secret]
        return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url

    def _create_engine(self, url: URL) -> sql.Engine:
        uses_psycopg = url.get_backend_name() == "postgresql" and "psycopg" in url.drivername
        if uses_psycopg and "connect_timeout" not in url.query:
            url = url.update_query_dict({"connect_timeout": str(_CONNECT_SECONDS)})
        try:
            return sql.create_engine(url, hide_parameters=True, pool_pre_ping=True)
        except ImportError as error:
            if url.drivername == "postgresql+psycopg":
                raise missing_extra("PostgreSQL", "postgres") from None
            cause = f"The URL in {self._variable} needs a driver that is not installed: {error}."
            raise SpecError(cause, "Install it with pip.") from None
        except (ArgumentError, ValueError, TypeError) as error:
            cause = f"SQLAlchemy cannot use the URL in {self._variable}: {self.redact(str(error))}."
            raise SpecError(cause, "Start it with a dialect such as postgresql://.") from None


def _interrupt(driver: Any) -> None:
    """End a query in which a tool may still hang, and wait until its thread has left the driver.

    Closing under it would block on SQLite. On a server, that thread would go on to read from whichever connection
    next got the same file descriptor.
    """
    for method in ("interrupt", "cancel", "rollback"):
        # Each driver has errors of its own, and the connection is about to be thrown away.
        with suppress(Exception):
            getattr(driver, method)()
