-- The same changes as for PostgreSQL, whose file explains them.

ALTER TABLE players ADD COLUMN blocks TEXT;
ALTER TABLE players ADD COLUMN hides_status INTEGER NOT NULL DEFAULT 0;

CREATE TABLE follows (
    follower TEXT NOT NULL,
    followed TEXT NOT NULL,
    PRIMARY KEY (follower, followed)
) STRICT, WITHOUT ROWID;
CREATE INDEX followers ON follows (followed);

CREATE INDEX matches_by_pair ON matches (player0, player1, seq);

CREATE TABLE progress (
    player TEXT NOT NULL,
    kind TEXT NOT NULL,
    figures TEXT NOT NULL,
    PRIMARY KEY (player, kind)
) STRICT, WITHOUT ROWID;

CREATE TABLE daily_seed (
    id INTEGER PRIMARY KEY,
    seed TEXT NOT NULL
) STRICT;

CREATE TABLE daily_plays (
    player TEXT NOT NULL,
    day INTEGER NOT NULL,
    guesses TEXT NOT NULL,
    solved INTEGER NOT NULL,
    streak INTEGER NOT NULL,
    PRIMARY KEY (player, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE daily_solvers (
    day INTEGER NOT NULL,
    guesses INTEGER NOT NULL,
    players INTEGER NOT NULL,
    PRIMARY KEY (day, guesses)
) STRICT, WITHOUT ROWID;
