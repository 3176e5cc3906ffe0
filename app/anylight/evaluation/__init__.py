"""Suites, scores and the report."""
