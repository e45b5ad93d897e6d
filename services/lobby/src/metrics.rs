use std::sync::LazyLock;

use prometheus::{Gauge, Histogram, IntCounter, IntCounterVec, IntGauge, IntGaugeVec};

/// In seconds: from an instant pairing up to five minutes, which few players wait for.
const WAIT_BUCKETS: [f64; 8] = [0.1, 1.0, 3.0, 10.0, 30.0, 60.0, 120.0, 300.0];

picas_cluster::metrics! {
    GUESTS: IntCounter = register_int_counter!("picas_guests_total", "Guests created.");
    OFFERS: IntGauge = register_int_gauge!("picas_offers_listed", "Public offers whose owner is here.");
    SEEKS: IntGauge = register_int_gauge!("picas_seeks", "Players who wait in this lobby's queues.");
    PAIRING_WAIT: Histogram = register_histogram!(
        "picas_pairing_wait_seconds", "From a seek to its match.", WAIT_BUCKETS.to_vec()
    );
    PAIRED: IntCounterVec = register_int_counter_vec!(
        "picas_pairings_total", "Pairs of players seated, by how they met.", &["via"]
    ) => ["offer", "seek", "practice", "rematch", "operator", "tournament"];
    SHED: IntCounterVec = register_int_counter_vec!(
        "picas_lobby_shed_total", "Requests dropped as too old or too many.", &["queue"]
    ) => ["errands", "seeks", "peeks", "reviews", "guests", "tournaments"];
    LOGINS: IntCounterVec = register_int_counter_vec!(
        "picas_logins_total", "Tokens issued to accounts, by how they came in.", &["via"]
    ) => ["registration", "password", "platform", "recovery"];
    DAILY_GUESSES: IntCounterVec = register_int_counter_vec!(
        "picas_daily_guesses_total", "Guesses at a daily code, by whether they cracked it.", &["result"]
    ) => ["right", "wrong"];
    DATABASE_DOWN: IntGauge = register_int_gauge!(
        "picas_database_down", "1 while this lobby has a database and can't use it."
    );
    STORE_FULL: IntGauge = register_int_gauge!(
        "picas_store_full", "1 while Redis is at its maxmemory, so that no match starts."
    );
    REFUSED: IntGauge = register_int_gauge!(
        "picas_results_refused", "Results that can't be recorded, and that this lobby has set aside."
    );
    BACKLOG: IntGauge = register_int_gauge!(
        "picas_results_backlog", "The cluster's results that have yet to be recorded."
    );
    BACKLOG_AGE: Gauge = register_gauge!(
        "picas_results_backlog_age_seconds", "How long the oldest of those has waited."
    );
    RECORDED: IntCounterVec = register_int_counter_vec!(
        "picas_results_recorded_total", "Results taken to the database, by whether it had them.", &["kind"]
    ) => ["new", "repeat"];
    REPORTS: IntCounterVec = register_int_counter_vec!(
        "picas_reports_total", "Reports for the moderators, by who made them.", &["by"]
    ) => ["player", "server"];
    ANALYSED: IntCounter = register_int_counter!(
        "picas_analysed_matches_total", "Rated matches whose guesses have been analysed."
    );
    UNANALYSED: IntCounter = register_int_counter!(
        "picas_analysis_skipped_total", "Results that the analysis passed over, because it was too far behind."
    );
    WEBHOOKS: IntCounterVec = register_int_counter_vec!(
        "picas_webhooks_total", "Attempts to send a webhook, by how they ended.", &["result"]
    ) => ["delivered", "failed"];
    WEBHOOKS_WAITING: IntGauge = register_int_gauge!(
        "picas_webhooks_waiting", "Entries of the feed that this lobby has yet to send as webhooks."
    );
    TOURNAMENTS: IntGaugeVec = register_int_gauge_vec!(
        "picas_tournaments", "Open tournaments that this lobby owns.", &["phase"]
    ) => ["waiting", "running"];
    TOURNAMENT_PLAYERS: IntGauge = register_int_gauge!(
        "picas_tournament_players", "Players in the standings of those tournaments."
    );
    TOURNAMENT_RESULTS: IntCounter = register_int_counter!(
        "picas_tournament_results_total", "Results that tournaments have counted."
    );
    TOURNAMENT_DRAWS: Histogram = register_histogram!(
        "picas_tournament_draw_seconds", "Working out the pairs of a Swiss round, or of an arena's free players."
    );
    TOURNAMENT_STALL: Gauge = register_gauge!(
        "picas_tournament_stalled_seconds", "The longest that one of this lobby's tournaments has been unable to go on."
    );
}
