-- The same changes as for PostgreSQL, whose file explains them.

ALTER TABLE matches ADD COLUMN tournament TEXT;

CREATE TABLE tournaments (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    players INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    entries TEXT NOT NULL
) STRICT;

CREATE TABLE placings (
    player TEXT NOT NULL,
    seq INTEGER NOT NULL,
    place INTEGER NOT NULL,
    points INTEGER NOT NULL,
    PRIMARY KEY (player, seq)
) STRICT, WITHOUT ROWID;
