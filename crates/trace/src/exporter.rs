//! Sets up the thread that sends finished spans to the collector.

use std::error::Error;
use std::sync::OnceLock;
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{Sampler, SdkTracer, SdkTracerProvider};

/// How long one request to the collector may take.
const EXPORT_TIMEOUT: Duration = Duration::from_secs(5);

/// How long a process that is stopping waits for its last spans to be sent.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// Set once, if tracing is on.
pub(crate) static TRACING: OnceLock<Tracing> = OnceLock::new();

pub(crate) struct Tracing {
    pub tracer: SdkTracer,
    pub ratio: f64,
}

pub struct Settings {
    /// The collector's URL, including the path `/v1/traces`.
    pub url: String,
    /// The share of new traces that are recorded, from 0 to 1.
    pub ratio: f64,
    pub service: &'static str,
    pub version: &'static str,
}

/// Sends spans in batches, on a thread of its own. When its queue is full it drops spans, so a slow
/// collector never delays a player. Dropping it sends the last batch.
pub struct Exporter(SdkTracerProvider);

impl Exporter {
    /// Switches tracing on for the whole process. It must be called outside an async runtime.
    pub fn start(
        Settings { url, ratio, service, version }: Settings,
    ) -> Result<Self, Box<dyn Error>> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is quick to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut client = reqwest::blocking::Client::builder().timeout(EXPORT_TIMEOUT);
        if url.starts_with("http:") {
            // A machine without certificate authorities must still be able to use plain HTTP.
            client = client.tls_certs_only([]);
        }
        let exporter = SpanExporter::builder()
            .with_http()
            .with_http_client(client.build()?)
            .with_protocol(Protocol::HttpBinary)
            .with_endpoint(url)
            .build()?;
        let resource = Resource::builder()
            .with_service_name(service)
            .with_attribute(KeyValue::new("service.version", version));
        // `Span::sample` makes the choice, so that a guess that is not traced costs no allocation.
        let provider = SdkTracerProvider::builder()
            .with_sampler(Sampler::AlwaysOn)
            .with_batch_exporter(exporter)
            .with_resource(resource.build())
            .build();
        TRACING.get_or_init(|| Tracing { tracer: provider.tracer("picas"), ratio });
        Ok(Self(provider))
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        let _ = self.0.shutdown_with_timeout(FLUSH_TIMEOUT);
    }
}
