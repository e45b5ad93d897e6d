use std::sync::LazyLock;

use prometheus::{CounterVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec};

/// Declares metrics in Prometheus's default registry, and a `register` function that exports them
/// all before their first use.
///
/// The series for the label values listed after `=>` are created at zero, because Prometheus cannot
/// detect an increase in a series that did not exist before.
#[macro_export]
macro_rules! metrics {
    ($($name:ident: $kind:ty = $register:ident!($($argument:tt)*) $(=> $values:expr)?;)*) => {
        $(pub(crate) static $name: LazyLock<$kind> = LazyLock::new(|| {
            prometheus::$register!($($argument)*).expect("a metric's name is valid and unique")
        });)*

        pub(crate) fn register() {
            $(
                LazyLock::force(&$name);
                $(for value in $values {
                    $name.with_label_values(&[value]);
                })?
            )*
        }
    };
}

metrics! {
    NODES: IntGaugeVec = register_int_gauge_vec!(
        "picas_cluster_nodes", "Live nodes, as this process sees them.", &["role"]
    );
    IDENTITY: IntGaugeVec = register_int_gauge_vec!(
        "picas_node_info", "The ids by which logs and picas status know this process.", &["node_id"]
    );
    LAGGING: CounterVec = register_counter_vec!(
        "picas_node_lagging_seconds_total", "Time in which this node ran late, or its messages from Redis came late.", &["node_id"]
    );
    DEGRADED: IntGaugeVec = register_int_gauge_vec!(
        "picas_node_degraded", "1 while this node has handed over its work because it keeps lagging.", &["node_id"]
    );
    SHARDS: IntGauge = register_int_gauge!("picas_cluster_shards", "The cluster's number of shards.");
    GAPS: IntCounter = register_int_counter!(
        "picas_bus_gaps_total", "Times that batches from a peer went missing."
    );
    RESUBSCRIPTIONS: IntCounter = register_int_counter!(
        "picas_bus_resubscriptions_total", "Times that the inbox's subscription was lost or silent."
    );
    UNREADABLE: IntCounterVec = register_int_counter_vec!(
        "picas_unreadable_total", "Batches, messages, records and logs that could not be read.", &["what"]
    ) => ["batch", "message", "record", "log"];
}

/// Counts data that could not be parsed, in `picas_unreadable_total`. `what` is `batch`, `message`,
/// `record` or `log`.
pub fn count_unreadable(what: &'static str) {
    UNREADABLE.with_label_values(&[what]).inc();
}
