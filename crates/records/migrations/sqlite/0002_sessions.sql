-- The same changes as for PostgreSQL, whose file explains them.

ALTER TABLE players ADD COLUMN recovery_code TEXT;
ALTER TABLE players ADD COLUMN logged_out TEXT;
ALTER TABLE players ADD COLUMN ban_reason TEXT;

CREATE TABLE former_guests (
    guest TEXT PRIMARY KEY,
    account TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX former_guests_by_account ON former_guests (account);
