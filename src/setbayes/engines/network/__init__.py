"""Credal networks: a graph with a separate set of distributions for each row of each table."""
