"""Ranking, score and verdict, registration and the query's light: pure functions of arrays, with no SQL."""
