"""The store's index. It holds ids, states, sizes, times and keyed digests, and nothing that a user wrote."""

import sqlite3
from pathlib import Path

from scrubgate.errors import UsageProblem

# Step N brings a store from version N to N + 1. A released step never changes.
# Times are nanoseconds since 1970; `type` and `state` are the numbers of gateway.proto.
_STEPS = (
    """
    CREATE TABLE storage_key (digest BLOB NOT NULL);
    CREATE TABLE uploads (
        id TEXT PRIMARY KEY,
        client TEXT NOT NULL,
        files INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        stored_bytes INTEGER NOT NULL,
        created INTEGER NOT NULL,
        expires INTEGER NOT NULL
    );
    CREATE INDEX uploads_by_client ON uploads (client, created, id);
    CREATE INDEX uploads_by_expiry ON uploads (expires);
    CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        client TEXT NOT NULL,
        key_digest BLOB NOT NULL,
        request_digest BLOB NOT NULL,
        type INTEGER NOT NULL,
        source_id TEXT NOT NULL, -- An upload, a job, or empty for a path.
        state INTEGER NOT NULL,
        attempts INTEGER NOT NULL DEFAULT 0,
        failures INTEGER NOT NULL DEFAULT 0,
        crashes INTEGER NOT NULL DEFAULT 0, -- Of the gateway, while this job ran.
        stored_bytes INTEGER NOT NULL,
        created INTEGER NOT NULL,
        not_before INTEGER NOT NULL DEFAULT 0,
        finished INTEGER,
        expires INTEGER,
        UNIQUE (client, key_digest)
    );
    CREATE INDEX jobs_by_client ON jobs (client, created, id);
    CREATE INDEX jobs_by_state ON jobs (state, client);
    CREATE INDEX jobs_by_source ON jobs (source_id);
    CREATE INDEX jobs_by_expiry ON jobs (expires);
    """,
    """
    CREATE TABLE deal_items (
        deal BLOB NOT NULL, -- A keyed digest of its id and its client.
        id TEXT NOT NULL, -- A job or an upload.
        PRIMARY KEY (deal, id)
    );
    CREATE INDEX deal_items_by_id ON deal_items (id);
    CREATE TRIGGER job_erased AFTER DELETE ON jobs BEGIN DELETE FROM deal_items WHERE id = old.id; END;
    CREATE TRIGGER upload_erased AFTER DELETE ON uploads BEGIN DELETE FROM deal_items WHERE id = old.id; END;
    CREATE TABLE shreds (
        deal BLOB NOT NULL,
        key INTEGER NOT NULL,
        time INTEGER NOT NULL,
        jobs INTEGER NOT NULL DEFAULT 0, -- How many it erased.
        uploads INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (deal, key)
    );
    """,
)
_PRAGMAS = (
    "auto_vacuum = FULL",
    "secure_delete = ON",
    "journal_mode = DELETE",  # A write-ahead log would keep deleted rows.
    "synchronous = EXTRA",
    "temp_store = MEMORY",
)


def open_database(path: Path, storage_key_digest: bytes) -> sqlite3.Connection:
    """Each statement is its own durable transaction. The caller keeps threads apart."""
    try:
        database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        database.row_factory = sqlite3.Row
        [version] = database.execute("PRAGMA user_version").fetchone()
        if version > len(_STEPS):
            raise UsageProblem(f"The store in {path.parent} was made by a later release: upgrade Scrubgate.")
        known = database.execute("SELECT digest FROM storage_key").fetchone() if version else None
        if known and known["digest"] != storage_key_digest:
            raise UsageProblem(f"The store in {path.parent} was made with another storage key.")
        for pragma in _PRAGMAS:
            database.execute(f"PRAGMA {pragma}")
        for number, step in enumerate(_STEPS[version:], version + 1):
            database.executescript(f"BEGIN; {step} PRAGMA user_version = {number}; COMMIT;")
        if not known:
            database.execute("INSERT INTO storage_key VALUES (?)", (storage_key_digest,))
    except sqlite3.Error as error:
        raise UsageProblem(f"Cannot use the database {path} ({error}).") from None
    return database
