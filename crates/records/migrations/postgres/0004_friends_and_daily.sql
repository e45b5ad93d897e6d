-- A JSON array of the players whom this one has blocked.
ALTER TABLE players ADD COLUMN blocks TEXT;
ALTER TABLE players ADD COLUMN hides_status BIGINT NOT NULL DEFAULT 0;

CREATE TABLE follows (
    follower TEXT COLLATE "C" NOT NULL,
    followed TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (follower, followed)
);
CREATE INDEX followers ON follows (followed);

CREATE INDEX matches_by_pair ON matches (player0, player1, seq);

-- A player's running totals for one kind of terms, as JSON.
CREATE TABLE progress (
    player TEXT COLLATE "C" NOT NULL,
    kind TEXT COLLATE "C" NOT NULL,
    figures TEXT NOT NULL,
    PRIMARY KEY (player, kind)
);

-- One row, with the random text from which every daily code is derived.
CREATE TABLE daily_seed (
    id BIGINT PRIMARY KEY,
    seed TEXT NOT NULL
);

-- Days are counted from 1970. The streak is 0 unless the code was solved on its own day.
CREATE TABLE daily_plays (
    player TEXT COLLATE "C" NOT NULL,
    day BIGINT NOT NULL,
    guesses TEXT NOT NULL,
    solved BIGINT NOT NULL,
    streak BIGINT NOT NULL,
    PRIMARY KEY (player, day)
);

-- How many players have solved a day's code in each number of guesses.
CREATE TABLE daily_solvers (
    day BIGINT NOT NULL,
    guesses BIGINT NOT NULL,
    players BIGINT NOT NULL,
    PRIMARY KEY (day, guesses)
);
