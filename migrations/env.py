"""Alembic's entry point. `anylight.store.database` supplies the connection, inside its write lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
