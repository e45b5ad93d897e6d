-- A ban for a time has its end and its length here. A lobby lifts it when it is over.
ALTER TABLE players ADD COLUMN ban_until BIGINT;
ALTER TABLE players ADD COLUMN ban_ms BIGINT;
ALTER TABLE players ADD COLUMN unranked BIGINT NOT NULL DEFAULT 0;
ALTER TABLE players ADD COLUMN moderator BIGINT NOT NULL DEFAULT 0;
ALTER TABLE players ADD COLUMN bot_account BIGINT NOT NULL DEFAULT 0;
CREATE INDEX timed_bans ON players (ban_until) WHERE ban_until IS NOT NULL;
CREATE INDEX guests_by_name ON players (lower(name)) WHERE kind = 'guest';

-- The ids of up to ten rivals whom the player didn't choose, with spaces between them.
ALTER TABLE ratings ADD COLUMN rivals TEXT NOT NULL DEFAULT '';
ALTER TABLE ratings ADD COLUMN rival_count BIGINT NOT NULL DEFAULT 0;
-- When they last played a rated match against a rival whom they didn't choose.
ALTER TABLE ratings ADD COLUMN unchosen_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX ladder ON ratings (format, rating DESC, player) WHERE rival_count >= 10;

-- How often two players have lately met in rated matches. The key is both ids, the lower first.
CREATE TABLE pairs (
    players TEXT COLLATE "C" PRIMARY KEY,
    repeats BIGINT NOT NULL,
    rated_at BIGINT NOT NULL
);
CREATE INDEX pairs_by_age ON pairs (rated_at);

-- The other columns of a match never change. This one is null, refunded or annulled.
ALTER TABLE matches ADD COLUMN corrected TEXT;
ALTER TABLE matches ADD COLUMN tag TEXT;

-- Corrections take their numbers from the same counter as matches, so the feed has them in order.
CREATE TABLE corrections (
    seq BIGINT PRIMARY KEY,
    match_seq BIGINT NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    made_at BIGINT NOT NULL,
    change0 DOUBLE PRECISION NOT NULL,
    change1 DOUBLE PRECISION NOT NULL
);
CREATE INDEX corrections_by_match ON corrections (match_seq);

-- Open reports. The reporter is empty if the server made the report.
CREATE TABLE reports (
    player TEXT COLLATE "C" NOT NULL,
    reporter TEXT COLLATE "C" NOT NULL,
    reason TEXT COLLATE "C" NOT NULL,
    match_id TEXT COLLATE "C",
    made_at BIGINT NOT NULL,
    PRIMARY KEY (player, reporter, reason)
);
CREATE INDEX reports_by_reporter ON reports (reporter);

-- The moderator is null for the operator's key. An annulment names both players of its match.
CREATE TABLE audit (
    seq BIGINT PRIMARY KEY,
    made_at BIGINT NOT NULL,
    moderator_id TEXT COLLATE "C",
    action TEXT NOT NULL,
    player TEXT COLLATE "C",
    rival TEXT COLLATE "C",
    match_id TEXT COLLATE "C",
    detail TEXT NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX audit_by_player ON audit (player, seq);
CREATE INDEX audit_by_rival ON audit (rival, seq);

-- The statistics of each rated player's guesses, as JSON.
CREATE TABLE play_records (
    player TEXT COLLATE "C" PRIMARY KEY,
    figures TEXT NOT NULL
);

-- How far each task that follows the feed has come.
CREATE TABLE cursors (
    task TEXT COLLATE "C" PRIMARY KEY,
    seq BIGINT NOT NULL
);

-- What a platform's user gets back after deleting their account, under a keyed hash of their subject.
CREATE TABLE departed (
    hash TEXT COLLATE "C" PRIMARY KEY,
    standing TEXT NOT NULL,
    deleted_at BIGINT NOT NULL
);
