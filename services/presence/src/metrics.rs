use std::sync::LazyLock;

use prometheus::{Counter, Histogram, IntCounter, IntCounterVec, IntGauge};

/// From one round trip on a quiet host to a crash takeover.
const MOVE_BUCKETS: [f64; 11] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 3.0, 10.0];

picas_cluster::metrics! {
    SOCKETS: IntGauge = register_int_gauge!("picas_sockets", "Open WebSockets.");
    MAX_SOCKETS: IntGauge = register_int_gauge!("picas_sockets_max", "The most WebSockets that this node holds.");
    PLAYERS: IntGauge = register_int_gauge!("picas_players", "Players with a socket on this node.");
    FOLLOWED: IntGauge = register_int_gauge!(
        "picas_matches_followed", "Matches with a player or spectator on this node."
    );
    UNANSWERED: IntGauge = register_int_gauge!(
        "picas_matches_unanswered", "Matches whose owner has yet to answer a command or report."
    );
    MOVE: Histogram = register_histogram!(
        "picas_move_duration_seconds", "From a match command's arrival on its socket to its answer.", MOVE_BUCKETS.to_vec()
    );
    DELIVERY: Histogram = register_histogram!(
        "picas_guess_delivery_seconds", "From a guess's arrival on its socket to its event on the rival's.", MOVE_BUCKETS.to_vec()
    );
    ANSWERED: IntCounter = register_int_counter!("picas_commands_total", "Commands carried out or refused.");
    LOST: IntCounter = register_int_counter!(
        "picas_matches_lost_total", "Followed live matches whose whole log is gone from the store."
    );
    REFUSALS: IntCounterVec = register_int_counter_vec!(
        "picas_refusals_total", "Commands answered with an error, by code.", &["code"]
    ) => ["unavailable", "server_full"];
    CLOSED: IntCounterVec = register_int_counter_vec!(
        "picas_sockets_closed_total", "Sockets that the server closed, by reason.", &["reason"]
    ) => ["draining", "cut_off", "degraded", "full"];
    STALLED: Counter = register_counter!(
        "picas_presence_stalled_seconds_total", "Time in which this node did not run, and charged nobody."
    );
}
