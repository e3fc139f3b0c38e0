//! Prometheus counters and timings. No label holds a value that a caller chose.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub(crate) struct Metrics {
    registry: Registry,
    decisions: Family<Labels<2>, Counter>,
    stages: Family<Labels<1>, Histogram>,
    reloads: Family<Labels<1>, Counter>,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let decisions = Family::default();
        let reloads = Family::default();
        let stages: Family<_, _> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(1e-6, 4.0, 14)));
        let mut registry = Registry::with_prefix("intentgate");
        registry.register("decisions", "Calls, by the stage that ended them", decisions.clone());
        let help = "The time that calls spend in each stage";
        registry.register_with_unit("stage_duration", help, Unit::Seconds, stages.clone());
        registry.register("reloads", "Attempts to reload the settings", reloads.clone());
        Self { registry, decisions, stages, reloads }
    }

    pub(crate) fn decided(&self, stage: &'static str, decision: &'static str) {
        self.decisions.get_or_create(&[("stage", stage), ("decision", decision)]).inc();
    }

    pub(crate) fn spent(&self, stage: &'static str, time: Duration) {
        self.stages.get_or_create(&[("stage", stage)]).observe(time.as_secs_f64());
    }

    pub(crate) fn reloaded(&self, is_applied: bool) {
        let outcome = if is_applied { "applied" } else { "refused" };
        self.reloads.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub(crate) fn render(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
