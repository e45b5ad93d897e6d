-- Times are milliseconds since 1970. Flags are 0 or 1, so that both databases share their queries.

-- One row, locked by every write. So numbers from it are committed in their order.
CREATE TABLE ledger (
    last_seq BIGINT NOT NULL,
    last_revision BIGINT NOT NULL
);
INSERT INTO ledger VALUES (0, 0);

CREATE TABLE players (
    id TEXT COLLATE "C" PRIMARY KEY,
    -- guest, account or deleted
    kind TEXT NOT NULL DEFAULT 'guest',
    name TEXT NOT NULL,
    name_is_fixed BIGINT NOT NULL DEFAULT 0,
    password TEXT,
    issuer TEXT COLLATE "C",
    subject TEXT COLLATE "C",
    banned BIGINT NOT NULL DEFAULT 0,
    -- Tokens of an earlier epoch are revoked.
    epoch BIGINT NOT NULL DEFAULT 0,
    -- The last change that tokens already issued don't show; 0 if there is none.
    revision BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    played BIGINT NOT NULL DEFAULT 0,
    wins BIGINT NOT NULL DEFAULT 0,
    losses BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX players_by_subject ON players (issuer, subject) WHERE subject IS NOT NULL;
CREATE INDEX players_by_revision ON players (revision) WHERE revision > 0;
CREATE INDEX idle_guests ON players (created_at) WHERE kind = 'guest' AND played = 0 AND revision = 0;

-- Each form under which an account's name is taken.
CREATE TABLE names (
    form TEXT COLLATE "C" PRIMARY KEY,
    player TEXT COLLATE "C" NOT NULL
);
CREATE INDEX names_by_player ON names (player);

CREATE TABLE matches (
    seq BIGINT PRIMARY KEY,
    id TEXT COLLATE "C" NOT NULL UNIQUE,
    player0 TEXT COLLATE "C" NOT NULL,
    player1 TEXT COLLATE "C" NOT NULL,
    length BIGINT NOT NULL,
    repeats BIGINT NOT NULL,
    format TEXT COLLATE "C" NOT NULL,
    clock_ms BIGINT NOT NULL,
    rated BIGINT NOT NULL,
    first_seat BIGINT NOT NULL,
    winner BIGINT,
    reason TEXT NOT NULL,
    guesses0 BIGINT NOT NULL,
    guesses1 BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at BIGINT NOT NULL,
    before0 DOUBLE PRECISION,
    after0 DOUBLE PRECISION,
    before1 DOUBLE PRECISION,
    after1 DOUBLE PRECISION
);

-- A match's log, one entry to a line, with no names in it.
CREATE TABLE logs (
    seq BIGINT PRIMARY KEY,
    entries TEXT NOT NULL
);

-- Each player's matches.
CREATE TABLE plays (
    player TEXT COLLATE "C" NOT NULL,
    seq BIGINT NOT NULL,
    PRIMARY KEY (player, seq)
);

CREATE TABLE ratings (
    player TEXT COLLATE "C" NOT NULL,
    format TEXT COLLATE "C" NOT NULL,
    rating DOUBLE PRECISION NOT NULL,
    deviation DOUBLE PRECISION NOT NULL,
    volatility DOUBLE PRECISION NOT NULL,
    games BIGINT NOT NULL,
    rated_at BIGINT NOT NULL,
    PRIMARY KEY (player, format)
);
CREATE INDEX leaderboards ON ratings (format, rating DESC, player) WHERE games >= 5;

-- Where each rated match left a rating.
CREATE TABLE rating_points (
    player TEXT COLLATE "C" NOT NULL,
    format TEXT COLLATE "C" NOT NULL,
    seq BIGINT NOT NULL,
    rating DOUBLE PRECISION NOT NULL,
    deviation DOUBLE PRECISION NOT NULL,
    rated_at BIGINT NOT NULL,
    PRIMARY KEY (player, format, seq)
);
