"""The workspace format. docs/workspace.md describes it."""

APPLICATION_ID = 0x57574654  # "WWFT"

# Step k takes a workspace from format k to format k + 1. Released steps never change.
MIGRATIONS = (
    (
        """CREATE TABLE snapshots (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT UNIQUE,
            articles INTEGER,
            links INTEGER,
            texts INTEGER,
            fingerprint TEXT,
            info TEXT
        )""",
        """CREATE TABLE arrays (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
            bundle TEXT NOT NULL,
            name TEXT NOT NULL,
            dtype TEXT NOT NULL,
            shape TEXT NOT NULL,
            UNIQUE (snapshot, bundle, name)
        )""",
        """CREATE TABLE chunks (
            array INTEGER NOT NULL REFERENCES arrays ON DELETE CASCADE,
            position INTEGER NOT NULL,
            body BLOB NOT NULL,
            UNIQUE (array, position)
        )""",
        """CREATE TABLE texts (
            digest BLOB NOT NULL UNIQUE,
            format TEXT NOT NULL,
            body BLOB NOT NULL
        )""",
        """CREATE TABLE documents (
            snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
            title TEXT NOT NULL,
            digest BLOB NOT NULL,
            PRIMARY KEY (snapshot, title)
        ) WITHOUT ROWID""",
        """CREATE TABLE text_results (
            digest BLOB NOT NULL,
            key TEXT NOT NULL,
            body BLOB NOT NULL,
            UNIQUE (digest, key)
        )""",
        """CREATE TABLE fetched (
            wiki TEXT NOT NULL,
            request TEXT NOT NULL,
            time TEXT NOT NULL,
            body BLOB NOT NULL,
            UNIQUE (wiki, request)
        )""",
        """CREATE TABLE rejections (
            wiki TEXT NOT NULL,
            source TEXT NOT NULL,
            target TEXT NOT NULL,
            PRIMARY KEY (wiki, source, target)
        ) WITHOUT ROWID""",
    ),
)

FORMAT_VERSION = len(MIGRATIONS)
