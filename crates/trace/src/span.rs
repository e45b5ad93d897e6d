//! Starts spans, and passes their context between processes.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span as _, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};
use opentelemetry_sdk::propagation::TraceContextPropagator;

use crate::exporter::TRACING;

const TRACEPARENT: &str = "traceparent";

/// One timed step of a trace. It ends when it is dropped.
pub struct Span(Box<opentelemetry_sdk::trace::Span>);

impl Span {
    /// Starts a new trace, for the configured share of calls.
    pub fn sample(name: &'static str, match_id: &str) -> Option<Self> {
        let tracing = TRACING.get().filter(|tracing| rand::random_bool(tracing.ratio))?;
        let mut span = tracing.tracer.start_with_context(name, &Context::new());
        span.set_attribute(KeyValue::new("picas.match.id", match_id.to_owned()));
        Some(Self(Box::new(span)))
    }

    /// Starts a span that began `ago`, under the one whose [`Self::traceparent`] is given.
    pub fn child(name: &'static str, traceparent: &str, ago: Duration) -> Option<Self> {
        let tracer = &TRACING.get()?.tracer;
        let carrier = HashMap::from([(TRACEPARENT.to_owned(), traceparent.to_owned())]);
        let parent = TraceContextPropagator::new().extract(&carrier);
        let builder = tracer.span_builder(name).with_start_time(SystemTime::now() - ago);
        Some(Self(Box::new(builder.start_with_context(tracer, &parent))))
    }

    /// This span's context, in the format of the W3C's `traceparent` header.
    pub fn traceparent(&self) -> String {
        let context = Context::new().with_remote_span_context(self.0.span_context().clone());
        let mut carrier = HashMap::new();
        TraceContextPropagator::new().inject_context(&context, &mut carrier);
        carrier.remove(TRACEPARENT).unwrap_or_default()
    }
}
