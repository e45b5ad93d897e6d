-- The same tables as for PostgreSQL, whose file explains them.

CREATE TABLE ledger (
    last_seq INTEGER NOT NULL,
    last_revision INTEGER NOT NULL
) STRICT;
INSERT INTO ledger VALUES (0, 0);

CREATE TABLE players (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL DEFAULT 'guest',
    name TEXT NOT NULL,
    name_is_fixed INTEGER NOT NULL DEFAULT 0,
    password TEXT,
    issuer TEXT,
    subject TEXT,
    banned INTEGER NOT NULL DEFAULT 0,
    epoch INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    played INTEGER NOT NULL DEFAULT 0,
    wins INTEGER NOT NULL DEFAULT 0,
    losses INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX players_by_subject ON players (issuer, subject) WHERE subject IS NOT NULL;
CREATE INDEX players_by_revision ON players (revision) WHERE revision > 0;
CREATE INDEX idle_guests ON players (created_at) WHERE kind = 'guest' AND played = 0 AND revision = 0;

CREATE TABLE names (
    form TEXT PRIMARY KEY,
    player TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX names_by_player ON names (player);

CREATE TABLE matches (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    player0 TEXT NOT NULL,
    player1 TEXT NOT NULL,
    length INTEGER NOT NULL,
    repeats INTEGER NOT NULL,
    format TEXT NOT NULL,
    clock_ms INTEGER NOT NULL,
    rated INTEGER NOT NULL,
    first_seat INTEGER NOT NULL,
    winner INTEGER,
    reason TEXT NOT NULL,
    guesses0 INTEGER NOT NULL,
    guesses1 INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    before0 REAL,
    after0 REAL,
    before1 REAL,
    after1 REAL
) STRICT;

CREATE TABLE logs (
    seq INTEGER PRIMARY KEY,
    entries TEXT NOT NULL
) STRICT;

CREATE TABLE plays (
    player TEXT NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (player, seq)
) STRICT, WITHOUT ROWID;

CREATE TABLE ratings (
    player TEXT NOT NULL,
    format TEXT NOT NULL,
    rating REAL NOT NULL,
    deviation REAL NOT NULL,
    volatility REAL NOT NULL,
    games INTEGER NOT NULL,
    rated_at INTEGER NOT NULL,
    PRIMARY KEY (player, format)
) STRICT, WITHOUT ROWID;
CREATE INDEX leaderboards ON ratings (format, rating DESC, player) WHERE games >= 5;

CREATE TABLE rating_points (
    player TEXT NOT NULL,
    format TEXT NOT NULL,
    seq INTEGER NOT NULL,
    rating REAL NOT NULL,
    deviation REAL NOT NULL,
    rated_at INTEGER NOT NULL,
    PRIMARY KEY (player, format, seq)
) STRICT, WITHOUT ROWID;
