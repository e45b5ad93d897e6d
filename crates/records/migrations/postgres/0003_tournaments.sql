ALTER TABLE matches ADD COLUMN tournament TEXT COLLATE "C";

CREATE TABLE tournaments (
    seq BIGINT PRIMARY KEY,
    id TEXT COLLATE "C" NOT NULL UNIQUE,
    name TEXT NOT NULL,
    players BIGINT NOT NULL,
    ended_at BIGINT NOT NULL,
    -- Its log, one entry to a line, with no player's name in it.
    entries TEXT NOT NULL
);

-- Where each player finished.
CREATE TABLE placings (
    player TEXT COLLATE "C" NOT NULL,
    seq BIGINT NOT NULL,
    place BIGINT NOT NULL,
    points BIGINT NOT NULL,
    PRIMARY KEY (player, seq)
);
