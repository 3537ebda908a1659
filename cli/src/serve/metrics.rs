//! What `/metrics` reports. Labels are key names, member ids and statuses, so no caller can add a series.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labelled<M> = Family<Vec<(&'static str, String)>, M>;

pub struct Metrics {
    registry: Registry,
    pub requests: Labelled<Counter>,
    pub seconds: Labelled<Histogram>,
    pub approvals: Labelled<Counter>,
    pub coordinated: Labelled<Counter>,
    pub rounds: Labelled<Counter>,
    pub rejected: Labelled<Counter>,
    pub presignatures: Labelled<Gauge>,
    pub linked: Gauge,
    pub convicted: Gauge,
    pub sessions: Gauge,
    pub buffered: Gauge,
}

/// The one label of a series.
pub fn label(name: &'static str, value: impl ToString) -> Vec<(&'static str, String)> {
    vec![(name, value.to_string())]
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let mut all = Registry::with_prefix("quorate");
        let seconds = Labelled::<Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.001, 2.0, 15))
        });
        all.register("request_seconds", "The time from a call to its result", seconds.clone());
        Self {
            seconds,
            requests: add(&mut all, "requests", "HTTP calls"),
            approvals: add(&mut all, "approvals", "Calls that this member has approved"),
            coordinated: add(&mut all, "coordinated", "Signatures that this member has coordinated"),
            rounds: add(&mut all, "coordinated_rounds", "The round trips that those took"),
            rejected: add(&mut all, "rejected_frames", "Frames and shares that did not count"),
            presignatures: add(&mut all, "presignatures", "Presignatures in stock"),
            linked: add(&mut all, "linked_peers", "Peers that are linked and not convicted"),
            convicted: add(&mut all, "convicted_members", "Members that evidence excludes"),
            sessions: add(&mut all, "open_requests", "Requests that have not ended"),
            buffered: add(&mut all, "buffered_bytes", "Unread frames, and what is kept for late members"),
            registry: all,
        }
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
