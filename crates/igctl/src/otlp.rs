//! Sends the gateway's spans to an OpenTelemetry collector, as protobuf over HTTP.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use ig_client::transport::{self, HttpTransport, Transport, async_trait};
use opentelemetry::trace::TracerProvider;
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{SpanExporter, WithHttpConfig};
use opentelemetry_sdk::resource::{ResourceDetector, SdkProvidedResourceDetector};
use opentelemetry_sdk::{Resource, trace::SdkTracerProvider};
use tokio::{runtime::Handle, time::timeout};
use tracing::Subscriber;
use tracing_subscriber::{Layer, filter::filter_fn, registry::LookupSpan};

const SERVICE_NAME: &str = "igctl";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REPLY_BYTES: usize = 1 << 20;

/// Sends batches from a thread of its own. When its queue is full it drops spans, so no call waits.
pub(crate) struct Exporter(SdkTracerProvider);

impl Exporter {
    /// `url` only chooses the transport: the library reads the same variables for itself.
    pub(crate) fn start(url: &str) -> anyhow::Result<Self> {
        let transport = HttpTransport::for_url(&transport::parse_url(url)?)?;
        let collector = Collector {
            transport: transport.with_max_reply_bytes(MAX_REPLY_BYTES),
            runtime: Handle::try_current()?,
            is_failing: false.into(),
        };
        let exporter = SpanExporter::builder().with_http().with_http_client(collector).build()?;
        let resource = Resource::builder().with_service_name(service_name()).build();
        let provider = SdkTracerProvider::builder().with_resource(resource);
        Ok(Self(provider.with_batch_exporter(exporter).build()))
    }

    /// Takes the gateway's spans and no log lines, which may quote what a tool server wrote.
    pub(crate) fn layer<S>(&self) -> impl Layer<S> + use<S>
    where
        S: Subscriber + for<'span> LookupSpan<'span>,
    {
        tracing_opentelemetry::layer()
            .with_tracer(self.0.tracer(SERVICE_NAME))
            .with_location(false)
            .with_target(false)
            .with_threads(false)
            .with_tracked_inactivity(false)
            .with_filter(filter_fn(|it| it.is_span() && it.target().starts_with("ig_gateway")))
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        if self.0.shutdown_with_timeout(FLUSH_TIMEOUT).is_err() {
            tracing::warn!("the last traces were not sent");
        }
    }
}

/// The name in `OTEL_SERVICE_NAME` or `OTEL_RESOURCE_ATTRIBUTES`, or else this program's.
fn service_name() -> String {
    let found = SdkProvidedResourceDetector.detect().get(&"service.name".into());
    let chosen = found.map(|name| name.to_string()).filter(|it| !it.starts_with("unknown_service"));
    chosen.unwrap_or_else(|| SERVICE_NAME.into())
}

/// The gateway's own HTTP and TLS, so that the feature brings in no second client.
#[derive(Debug)]
struct Collector {
    transport: HttpTransport,
    runtime: Handle,
    is_failing: AtomicBool,
}

impl Collector {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let transport = self.transport.clone();
        // The exporter's thread has no runtime to drive a socket or a timer.
        let sending = async move { timeout(REQUEST_TIMEOUT, transport.send(request)).await };
        self.runtime.spawn(sending).await??
    }
}

#[async_trait]
impl HttpClient for Collector {
    /// Warns once for each outage, however many batches it costs.
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let outcome = self.send(request).await;
        let problem = match &outcome {
            Ok(reply) if reply.status().is_success() => None,
            Ok(reply) => Some(format!("the collector answered {}", reply.status())),
            Err(error) => anyhow::Chain::new(&**error).last().map(ToString::to_string),
        };
        let was_failing = self.is_failing.swap(problem.is_some(), Relaxed);
        if !was_failing && let Some(problem) = problem {
            tracing::warn!("cannot export traces: {problem}");
        }
        outcome
    }
}
