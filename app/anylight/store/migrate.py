"""Which format a catalogue has, and the migrations that bring it to the newest."""

from importlib.resources import files
from pathlib import Path

import sqlalchemy as sa

from anylight.errors import SetupError

MIGRATIONS = Path(str(files("anylight.migrations")))
REVISIONS = sorted(path.name.split("_")[0] for path in (MIGRATIONS / "versions").glob("v*.py"))


def revision(connection: sa.Connection) -> str | None:
    """The catalogue's format, or None if the database holds no catalogue. A newer format is refused."""
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    found: str | None = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if found not in REVISIONS:
        raise SetupError(
            f"This catalogue has format {found}, from a newer anylight. It was not touched. Upgrade anylight."
        )
    return found


def is_current(connection: sa.Connection) -> bool:
    return revision(connection) == REVISIONS[-1]


def upgrade(connection: sa.Connection) -> None:
    """Run the migrations that are due, in the caller's transaction."""
    from alembic import command, config  # slow to import

    options = config.Config(attributes={"connection": connection})
    options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(options, "head")
