"""Alembic migrations, applied whenever a catalogue opens."""
