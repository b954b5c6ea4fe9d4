"""Ranks and distances over years and editions."""
