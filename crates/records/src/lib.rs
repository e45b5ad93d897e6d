//! Accounts, ratings and history, in SQLite or PostgreSQL.
