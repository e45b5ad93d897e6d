-- The same changes as for PostgreSQL, whose file explains them.

ALTER TABLE players ADD COLUMN ban_until INTEGER;
ALTER TABLE players ADD COLUMN ban_ms INTEGER;
ALTER TABLE players ADD COLUMN unranked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE players ADD COLUMN moderator INTEGER NOT NULL DEFAULT 0;
ALTER TABLE players ADD COLUMN bot_account INTEGER NOT NULL DEFAULT 0;
CREATE INDEX timed_bans ON players (ban_until) WHERE ban_until IS NOT NULL;
CREATE INDEX guests_by_name ON players (lower(name)) WHERE kind = 'guest';

ALTER TABLE ratings ADD COLUMN rivals TEXT NOT NULL DEFAULT '';
ALTER TABLE ratings ADD COLUMN rival_count INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ratings ADD COLUMN unchosen_at INTEGER NOT NULL DEFAULT 0;
CREATE INDEX ladder ON ratings (format, rating DESC, player) WHERE rival_count >= 10;

CREATE TABLE pairs (
    players TEXT PRIMARY KEY,
    repeats INTEGER NOT NULL,
    rated_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX pairs_by_age ON pairs (rated_at);

ALTER TABLE matches ADD COLUMN corrected TEXT;
ALTER TABLE matches ADD COLUMN tag TEXT;

CREATE TABLE corrections (
    seq INTEGER PRIMARY KEY,
    match_seq INTEGER NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    made_at INTEGER NOT NULL,
    change0 REAL NOT NULL,
    change1 REAL NOT NULL
) STRICT;
CREATE INDEX corrections_by_match ON corrections (match_seq);

CREATE TABLE reports (
    player TEXT NOT NULL,
    reporter TEXT NOT NULL,
    reason TEXT NOT NULL,
    match_id TEXT,
    made_at INTEGER NOT NULL,
    PRIMARY KEY (player, reporter, reason)
) STRICT, WITHOUT ROWID;
CREATE INDEX reports_by_reporter ON reports (reporter);

CREATE TABLE audit (
    seq INTEGER PRIMARY KEY,
    made_at INTEGER NOT NULL,
    moderator_id TEXT,
    action TEXT NOT NULL,
    player TEXT,
    rival TEXT,
    match_id TEXT,
    detail TEXT NOT NULL,
    reason TEXT NOT NULL
) STRICT;
CREATE INDEX audit_by_player ON audit (player, seq);
CREATE INDEX audit_by_rival ON audit (rival, seq);

CREATE TABLE play_records (
    player TEXT PRIMARY KEY,
    figures TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE cursors (
    task TEXT PRIMARY KEY,
    seq INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE departed (
    hash TEXT PRIMARY KEY,
    standing TEXT NOT NULL,
    deleted_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
