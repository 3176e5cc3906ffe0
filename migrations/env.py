"""Alembic's entry point. `anylight.store.migrate` supplies the connection, inside a write transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
