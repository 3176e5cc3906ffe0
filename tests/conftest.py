import os
import shutil
from contextlib import contextmanager

import pytest
from hypothesis import settings as hypothesis_settings

from anylight import Catalogue, Settings
from anylight.cli.main import main
from servers import Postgres, Service
from shots import MATERIALS, exemplar

hypothesis_settings.register_profile("quick", max_examples=100, derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("quick")
# The developer's own catalogue and keys are none of the tests' business.
for name in [name for name in os.environ if name.startswith("ANYLIGHT_")]:
    del os.environ[name]
os.environ["ANYLIGHT_WORKERS"] = "1"  # whatever the machine, unless a test asks for more


def lacking(reason):
    """Skips the test, except in CI."""
    (pytest.fail if os.environ.get("REQUIRE_ALL_TESTS") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def tool():
    """Finds a program on the PATH, or skips the test."""

    def find(*names):
        return next(filter(None, map(shutil.which, names)), None) or lacking(f"`{names[0]}` is not on the PATH")

    return find


@pytest.fixture(scope="session")
def any_postgres(tool):
    """A server that may lack pgvector."""
    tool("initdb")
    tool("pg_ctl")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres(any_postgres):
    if not any_postgres.has_pgvector():
        lacking("the PostgreSQL on the PATH lacks pgvector 0.8 or later")
    return any_postgres


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""
    return Settings.load(data=tmp_path / "data", database_url=url)


@pytest.fixture
def catalogue(settings):
    """Empty, on each back end in turn."""
    with Catalogue(settings=settings) as opened:
        yield opened


@pytest.fixture
def empty(tmp_path):
    with Catalogue(tmp_path / "empty") as opened:
        yield opened


@pytest.fixture(scope="session")
def stocked(tmp_path_factory):
    """An exemplar of each material. Tests only read it."""
    with Catalogue(tmp_path_factory.mktemp("stocked")) as opened:
        for kind in MATERIALS:
            opened.add_exemplar(exemplar(kind), kind)
        yield opened


@pytest.fixture(scope="session")
def serve(stocked, tmp_path_factory):
    """Starts a real server on a copy of `stocked`."""

    @contextmanager
    def started(*flags):
        folder = stocked.database.backup(tmp_path_factory.mktemp("served")).parent
        with Service("--data", folder, *flags) as service:
            service.data = folder
            yield service
        assert "Traceback" not in service.log

    return started


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in a scratch folder; gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANYLIGHT_DATA", str(tmp_path / "data"))

    def run(*words):
        return main([str(word) for word in words]), *capsys.readouterr()

    return run
