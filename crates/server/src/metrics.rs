//! `/metrics`. No label comes from a client or a source, so their number is fixed.

use std::time::Duration;

use axum::http::{HeaderName, StatusCode, header};
use desk::{Health, Tier};
use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::app::{App, Shared};
use crate::error::{Failure, HttpResult};
use crate::page::word;

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const N: usize> = [(&'static str, String); N];
type Histograms = Family<Labels<1>, Histogram, fn() -> Histogram>;

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    durations: Histograms,
    batches: Histograms,
    stories: Family<Labels<1>, Gauge>,
    sources: Family<Labels<1>, Gauge>,
    last_collection: Gauge,
    waiting_alerts: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let mut it = Self {
            registry: Registry::with_prefix("threatsift"),
            requests: Family::default(),
            durations: Histograms::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.00025, 2.0, 16))
            }),
            batches: Histograms::new_with_constructor(|| Histogram::new(exponential_buckets(1.0, 2.0, 11))),
            stories: Family::default(),
            sources: Family::default(),
            last_collection: Gauge::default(),
            waiting_alerts: Gauge::default(),
        };
        let registry = &mut it.registry;
        registry.register("requests", "Requests answered", it.requests.clone());
        registry.register("request_duration_seconds", "From headers to answer", it.durations.clone());
        registry.register("batch_inputs", "Inputs in one pass of a model", it.batches.clone());
        registry.register("open_stories", "Stories that want attention", it.stories.clone());
        registry.register("sources", "Sources in each state", it.sources.clone());
        let help = "When a source was last collected to the end";
        registry.register("last_collection_timestamp_seconds", help, it.last_collection.clone());
        registry.register("waiting_alerts", "Alerts not yet delivered", it.waiting_alerts.clone());
        it
    }

    pub fn record(&self, route: &str, status: StatusCode, duration: Duration) {
        self.requests.get_or_create(&[("route", route.into()), ("status", status.as_str().into())]).inc();
        self.durations.get_or_create(&[("route", route.into())]).observe(duration.as_secs_f64());
    }

    pub fn batch_sizes(&self, lane: &str) -> Histogram {
        self.batches.get_or_create(&[("lane", lane.into())]).clone()
    }
}

pub(crate) type Scrape = HttpResult<([(HeaderName, &'static str); 1], String)>;

pub(crate) async fn scrape(app: Shared) -> Scrape {
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], app.blocking(encode).await?))
}

fn encode(App { desk, metrics, .. }: &App) -> HttpResult<String> {
    let (counts, sources) = (desk.counts()?, desk.sources()?);
    for tier in Tier::ALL {
        metrics.stories.get_or_create(&[("tier", word(&tier))]).set(counts.of(tier));
    }
    for health in [Health::Ok, Health::Failing, Health::Overdue, Health::New, Health::Paused] {
        let count = sources.iter().filter(|source| source.health == health).count();
        metrics.sources.get_or_create(&[("health", word(&health))]).set(count as i64);
    }
    let latest = sources.iter().filter_map(|source| source.last_success).max();
    metrics.last_collection.set(latest.map_or(0, |time| time.as_second()));
    metrics.waiting_alerts.set(desk.destinations()?.iter().map(|to| to.waiting as i64).sum());
    let mut encoded = String::new();
    text::encode(&mut encoded, &metrics.registry).map_err(Failure::internal)?;
    Ok(encoded)
}
