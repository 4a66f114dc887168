"""The store's tables in each format, and how one store is added to another."""

import sqlite3

APPLICATION_ID = int.from_bytes(b"NCTt", "big")

# Each format adds to the one before. {scope} is temp where an older store cannot be written.
ADDITIONS = [
    [
        """TABLE {scope}.campaigns (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
        plan TEXT NOT NULL, machine TEXT NOT NULL, software TEXT NOT NULL)""",
        """TABLE {scope}.runs (
        id INTEGER PRIMARY KEY, campaign INTEGER NOT NULL REFERENCES campaigns,
        scenario TEXT NOT NULL, kind TEXT NOT NULL, round INTEGER NOT NULL, mpi TEXT NOT NULL,
        started TEXT NOT NULL, command TEXT NOT NULL, library TEXT NOT NULL,
        messages TEXT NOT NULL)""",
        """TABLE {scope}.results (
        id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
        cell TEXT NOT NULL, contender TEXT NOT NULL, verdict TEXT NOT NULL, problem TEXT NOT NULL,
        bytes_per_call INTEGER NOT NULL)""",
        """TABLE {scope}.samples (
        result INTEGER NOT NULL REFERENCES results, bytes INTEGER NOT NULL, seconds REAL NOT NULL,
        passes INTEGER NOT NULL, cut_short INTEGER NOT NULL)""",
        "INDEX {scope}.results_of_run ON results (run)",
        "INDEX {scope}.samples_of_result ON samples (result)",
    ],
    [
        """TABLE {scope}.snapshots (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, taken TEXT NOT NULL, settings TEXT NOT NULL)""",
        """TABLE {scope}.series (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
        nodes TEXT NOT NULL)""",
        """TABLE {scope}.trials (
        id INTEGER PRIMARY KEY, series INTEGER NOT NULL REFERENCES series,
        snapshot INTEGER NOT NULL REFERENCES snapshots, action INTEGER NOT NULL,
        round INTEGER NOT NULL, changes TEXT NOT NULL, hints TEXT NOT NULL, command TEXT NOT NULL,
        started TEXT NOT NULL, verdict TEXT NOT NULL, problem TEXT NOT NULL)""",
        """TABLE {scope}.measures (
        trial INTEGER NOT NULL REFERENCES trials, operation TEXT NOT NULL, speed REAL NOT NULL,
        deviation REAL NOT NULL, unit TEXT NOT NULL)""",
        "INDEX {scope}.measures_of_trial ON measures (trial)",
        """TABLE {scope}.originals (
        node TEXT NOT NULL, parameter TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (node, parameter))""",
        "TABLE {scope}.merged (shard TEXT PRIMARY KEY)",
    ],
    [
        """TABLE {scope}.comparisons (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
        setup TEXT NOT NULL, machine TEXT NOT NULL)""",
        """TABLE {scope}.passes (
        comparison INTEGER NOT NULL REFERENCES comparisons, contender TEXT NOT NULL,
        pattern TEXT NOT NULL, direction TEXT NOT NULL, collective INTEGER NOT NULL,
        verdict TEXT NOT NULL, problem TEXT NOT NULL, fills_range INTEGER, bytes INTEGER NOT NULL,
        seconds REAL NOT NULL)""",
    ],
    [
        """TABLE {scope}.servers (
        series INTEGER NOT NULL REFERENCES series, role TEXT NOT NULL, host TEXT NOT NULL)""",
    ],
]
VERSION = len(ADDITIONS)
NOW = "strftime('%Y-%m-%dT%H:%M:%S+00:00', 'now')"


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def add_tables(db: sqlite3.Connection, scope: str) -> None:
    for statements in ADDITIONS[version_of(db) :]:
        for statement in statements:
            db.execute(f"CREATE {statement.format(scope=scope)}")


def upgrade(db: sqlite3.Connection) -> None:
    try:
        with db:
            db.execute("BEGIN IMMEDIATE")
            add_tables(db, "main")
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {VERSION}")
    except sqlite3.OperationalError as error:
        if not ("readonly database" in str(error) and version_of(db)):
            raise
        add_tables(db, "temp")
        db.execute("PRAGMA query_only = ON")


def append(db: sqlite3.Connection, other: sqlite3.Connection) -> None:
    """All rows, renumbered. Of two originals of one parameter, the one here is the older."""
    tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    last = {
        table: db.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}").fetchone()[0]
        for table in tables
    }
    for table in tables:
        owners = db.execute('SELECT "from", "table" FROM pragma_foreign_key_list(?)', [table])
        shifts = {"id": last[table]} | {column: last[owner] for column, owner in owners}
        rows = other.execute(f"SELECT * FROM {table}")
        columns = [column for column, *_ in rows.description]
        values = ", ".join(f"? + {shifts[name]}" if name in shifts else "?" for name in columns)
        db.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({values})", rows)
