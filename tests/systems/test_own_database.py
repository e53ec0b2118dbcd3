"""Keeping the systems in the user's own test database."""

import os
import socket
import sys
import uuid

import payments_workflow
import pytest
import sqlalchemy as sql

PAY = 'When the agent is asked to "pay P1"\n'
PAID = PAY + 'Then the "bank" contains exactly:\n  | payment |\n  | P1 |'
URL = os.environ.get("MEMTEST_TEST_POSTGRES")


@pytest.fixture
def run(project, monkeypatch):
    def with_url(url, steps=PAID, code="", top=""):
        monkeypatch.setenv("PAYMENTS_DATABASE", url)
        return payments_workflow.run(project, steps, code, top=f'database_variable = "PAYMENTS_DATABASE"\n{top}')

    return with_url


@pytest.mark.parametrize(
    ("url", "told"),
    [
        ("", "PAYMENTS_DATABASE is not set"),
        ("user:hunter2 at 127.0.0.1", "does not hold a database's URL"),
        ("postgresql://user:hunter2@hunter2@127.0.0.1/db", "%40"),
        ("nosuch://user:hunter2@127.0.0.1/db", "cannot use the URL"),
        ("sqlite:///books.db", "SQLite is the default"),
    ],
)
def test_a_wrong_url_is_refused_without_its_password(run, url, told):
    assert "hunter2" not in run(url).expect(2, "memtest.toml:3:", told).out


def test_a_url_written_into_the_configuration_is_refused_and_not_quoted(project):
    result = payments_workflow.run(project, PAID, top='database_variable = "postgresql://user:hunter2@127.0.0.1/db"')
    assert "hunter2" not in result.expect(2, "name of an environment variable").out


def test_a_missing_driver_names_its_install_command(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    run("postgresql://user@127.0.0.1/db").expect(2, 'pip install ".[postgres]"')


@pytest.mark.servers
def test_a_database_that_is_down_is_untestable(run):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = run(f"postgresql://user:hunter2@127.0.0.1:{deaf.getsockname()[1]}/db")
    assert "hunter2" not in result.expect(3, "could not set up the outside systems").out


@pytest.fixture
def firms():
    """A database with a table of the user's own, named like a system. Afterwards all must be as it was."""
    if URL is None:
        pytest.skip("needs MEMTEST_TEST_POSTGRES")
    name = f"firm_{uuid.uuid4().hex}"
    server = sql.create_engine(URL, isolation_level="AUTOCOMMIT", poolclass=sql.NullPool)
    engine = sql.create_engine(server.url.set(database=name), isolation_level="AUTOCOMMIT", poolclass=sql.NullPool)
    with server.connect() as admin:
        admin.exec_driver_sql(f"create database {name}")
        try:
            with engine.connect() as connection:
                connection.exec_driver_sql("create table bank (payment text); insert into bank values ('real')")
                before = sql.inspect(connection).get_schema_names()
                yield engine.url.render_as_string(hide_password=False)
                assert sql.inspect(connection).get_schema_names() == before
                assert sql.inspect(connection).get_table_names() == ["bank"]
                assert connection.exec_driver_sql("select * from bank").all() == [("real",)]
        finally:
            admin.exec_driver_sql(f"drop database {name} with (force)")


@pytest.mark.servers
def test_plain_sql_reaches_only_the_schema_that_memtest_made(run, firms):
    code = """
    def pay(systems, payment, amount=None):
        systems.connection.exec_driver_sql("delete from bank")
        systems.connection.exec_driver_sql("insert into bank (payment) values ('P1')")
    """
    run(firms, code=code).expect(0, 'The "bank" gained a row: payment P1')


@pytest.mark.servers
def test_every_type_comes_back_exactly_from_postgresql(run, firms):
    rows = (
        "  | amount | due | count | urgent |\n" + "  | ₹123456789012345678.000000000000001 | 1 Jan 2025 | -0.1 | no |\n"
    )
    code = """
    def pay(systems, payment, amount=None):
        systems.add("bank", **systems.rows("bank", due=datetime.date.today(), urgent=False)[0])
    """
    steps = f'Given the "bank" starts with:\n{rows}{PAY}Then the "bank" contains exactly:\n{rows}{rows.splitlines()[1]}'
    run(firms, steps, code).expect(0)


@pytest.mark.servers
def test_an_agent_with_a_connection_of_its_own_is_caught(run, firms):
    code = """
    import os, sqlalchemy
    def look_up(systems, item=None):
        return systems.schema
    class Agent(Worker):
        def work(self, case):
            engine = sqlalchemy.create_engine(os.environ["PAYMENTS_DATABASE"], poolclass=sqlalchemy.NullPool)
            with engine.begin() as own:
                own.exec_driver_sql(f"insert into {self.tools.call('look up')}.bank (payment) values ('P1')")
    """
    run(firms, code=code).expect(1, "outside any call to a tool")


@pytest.mark.servers
@pytest.mark.parametrize("ending", ["1 / 0", "systems.connection.exec_driver_sql('select pg_sleep(60)')"])
def test_the_schema_is_removed_after_a_tool_crashes_or_hangs_in_a_transaction(run, firms, ending):
    code = f"""
    def pay(systems, payment, amount=None):
        systems.connection.exec_driver_sql("insert into bank (payment) values ('P1')")
        {ending}
    """
    run(firms, code=code, top="timeout = 1").expect(3, 'The tool "pay"')
