-- The SHA-256 of the account's recovery code.
ALTER TABLE players ADD COLUMN recovery_code TEXT;
-- A JSON array of the logins that have logged out since the epoch began.
ALTER TABLE players ADD COLUMN logged_out TEXT;
ALTER TABLE players ADD COLUMN ban_reason TEXT;

-- The guests who an account's owner was before logging in. They are deleted with the account.
CREATE TABLE former_guests (
    guest TEXT COLLATE "C" PRIMARY KEY,
    account TEXT COLLATE "C" NOT NULL
);
CREATE INDEX former_guests_by_account ON former_guests (account);
