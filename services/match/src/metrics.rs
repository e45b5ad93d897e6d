//! The Prometheus metrics of the match service.

use std::sync::LazyLock;

use prometheus::{CounterVec, Histogram, IntCounter, IntCounterVec, IntGauge};

/// In seconds. They range from a write to a local Redis to one that waits for a failover.
const COMMIT_BUCKETS: [f64; 10] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.0, 10.0];

/// In seconds. They range from the usual short delay of a deadline to well past the time that it
/// takes to declare a node dead.
const OVERDUE_BUCKETS: [f64; 6] = [0.1, 0.25, 0.5, 1.0, 3.0, 10.0];

picas_cluster::metrics! {
    LIVE: IntGauge = register_int_gauge!("picas_matches_live", "Live matches that this node runs.");
    MAX_LIVE: IntGauge = register_int_gauge!("picas_matches_max", "The value of --max-matches.");
    ACTORS: IntGauge = register_int_gauge!(
        "picas_match_actors", "Match actors, those of matches that have just ended included."
    );
    SHARDS: IntGauge = register_int_gauge!("picas_shards_owned", "Shards that this node owns.");
    STARTED: IntCounter = register_int_counter!("picas_matches_started_total", "Matches created.");
    ENDED: IntCounterVec = register_int_counter_vec!(
        "picas_matches_ended_total", "Matches ended, by the result's reason.", &["reason"]
    ) => ["cracked", "timeout", "resigned", "forfeit", "void", "aborted", "cancelled"];
    GUESSES: IntCounter = register_int_counter!("picas_guesses_total", "Guesses stored.");
    COMMIT: Histogram = register_histogram!(
        "picas_commit_duration_seconds", "Time to store a log entry.", COMMIT_BUCKETS.to_vec()
    );
    BOT: Histogram = register_histogram!(
        "picas_bot_move_duration_seconds", "Time that a bot's move took of the bots' thread.", COMMIT_BUCKETS.to_vec()
    );
    OVERDUE: Histogram = register_histogram!(
        "picas_deadline_overdue_seconds", "How long after its clock or grace ran out a match was ended.", OVERDUE_BUCKETS.to_vec()
    );
    TAKEOVERS: IntCounter = register_int_counter!(
        "picas_takeovers_total", "Live matches loaded from their logs."
    );
    FENCED: IntCounter = register_int_counter!(
        "picas_fenced_appends_total", "Appends refused because the log had moved on."
    );
    CREDITED: CounterVec = register_counter_vec!(
        "picas_time_given_back_seconds_total", "Time given back to players, by cause.", &["cause"]
    ) => ["reconnect", "drain", "takeover", "outage", "stall"];
    PANICS: IntCounter = register_int_counter!("picas_actor_panics_total", "Match actors that panicked.");
    DROPPED: IntCounterVec = register_int_counter_vec!(
        "picas_match_mail_dropped_total", "Messages dropped from a full queue; they are sent again.", &["queue"]
    ) => ["tray", "parked"];
}
