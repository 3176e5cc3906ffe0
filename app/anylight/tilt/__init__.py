"""Estimators of a query's light."""
