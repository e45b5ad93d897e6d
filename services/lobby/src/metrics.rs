use std::sync::LazyLock;

use prometheus::{IntCounter, IntCounterVec, IntGauge};

picas_cluster::metrics! {
    GUESTS: IntCounter = register_int_counter!("picas_guests_total", "Guests created.");
    OFFERS: IntGauge = register_int_gauge!("picas_offers_listed", "Public offers whose owner is here.");
    PAIRED: IntCounterVec = register_int_counter_vec!(
        "picas_pairings_total", "Pairs of players seated, by how they met.", &["via"]
    );
    SHED: IntCounterVec = register_int_counter_vec!(
        "picas_lobby_shed_total", "Requests dropped as too old or too many.", &["queue"]
    );
}
