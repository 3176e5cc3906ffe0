"""The use cases: add, search, compare, edit, group, reindex."""
