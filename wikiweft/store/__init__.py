"""The SQLite workspace. All the SQL is here."""
