//! The trace and the latency metric of a guess, from its socket to the rival's.

use std::sync::{Arc, Mutex};

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::{Duel, terms};
use picas_harness::process::Signal;
use picas_harness::wait::eventually;
use prost::Message;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

/// An OTLP/HTTP receiver, which decodes what it gets with OpenTelemetry's own protobuf definitions.
struct Collector {
    url: String,
    received: Arc<Mutex<Vec<ExportTraceServiceRequest>>>,
}

impl Collector {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let collector = Self { url, received: Arc::default() };
        let received = collector.received.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (mut stream, mut head) = (BufReader::new(stream), String::new());
                while stream.read_line(&mut head).await.unwrap() > 2 {}
                assert!(
                    head.starts_with("POST /v1/traces ") && head.contains("application/x-protobuf")
                );
                let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
                let mut body = vec![0; length.unwrap().parse().unwrap()];
                stream.read_exact(&mut body).await.unwrap();
                received.lock().unwrap().push(Message::decode(&*body).unwrap());
                let response = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
                stream.write_all(response.as_bytes()).await.unwrap();
            }
        });
        collector
    }

    /// Each span, after a description of the process that sent it.
    fn spans(&self) -> Vec<(String, Span)> {
        let mut spans = Vec::new();
        for batch in
            self.received.lock().unwrap().iter().flat_map(|request| &request.resource_spans)
        {
            let own = batch.scope_spans.iter().flat_map(|scope| &scope.spans);
            spans.extend(own.map(|span| (format!("{:?}", batch.resource), span.clone())));
        }
        spans
    }
}

async fn guess_once(url: &str, ratio: &str) -> (Deployment, Duel) {
    let plan = DeploymentBuilder::new(Shape::THREE_SERVICES).env("OTEL_BSP_SCHEDULE_DELAY", "100");
    let picas = plan.with("otlp-endpoint", url).with("trace-ratio", ratio).start().await;
    let mut duel = Duel::playing(&picas, terms()).await;
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    duel.both("guessed").await;
    (picas, duel)
}

#[tokio::test]
async fn one_trace_follows_a_guess_through_three_processes_and_holds_no_secret() {
    let collector = Collector::start().await;
    let (_picas, duel) = guess_once(&collector.url, "1").await;
    let mut spans =
        eventually("four spans", async || Some(collector.spans()).filter(|spans| spans.len() == 4))
            .await;
    spans.sort_by(|(_, one), (_, other)| one.name.cmp(&other.name));
    let root = &spans[1].1;
    let expected = [
        ("deliver", "picas-presence"),
        ("guess", "picas-presence"),
        ("referee", "picas-match"),
        ("store.append", "picas-match"),
    ];
    for ((process, span), (name, service)) in spans.iter().zip(expected) {
        assert!(span.name == name && process.contains(service), "{process} {span:?}");
        assert_eq!(span.trace_id, root.trace_id);
        assert_eq!(
            span.parent_span_id,
            if span == root { Vec::new() } else { root.span_id.clone() }
        );
        assert!(
            span.events.is_empty() && span.attributes.len() == usize::from(span == root),
            "{span:?}"
        );
    }
    assert!(format!("{:?}", root.attributes).contains(&duel.id));
}

#[tokio::test]
async fn a_guess_that_is_not_sampled_is_only_timed_and_only_on_the_rivals_node() {
    let collector = Collector::start().await;
    let (mut picas, duel) = guess_once(&collector.url, "0").await;
    let counts = picas.metric("presence", "picas_guess_delivery_seconds_count").await;
    assert_eq!((counts[duel.node_a], counts[duel.node_b]), (0.0, 1.0));
    drop(duel);
    for process in picas.processes_mut() {
        process.signal(Signal::SIGTERM);
        assert!(process.exit().await.success());
    }
    assert_eq!(collector.spans().len(), 0);
}

#[tokio::test]
async fn a_collector_that_is_down_is_logged_and_stops_no_match() {
    let (picas, mut duel) = guess_once("http://127.0.0.1:1", "1").await;
    picas.node("match", 0).await_log("ExportError").await;
    duel.b.ok(duel.guess(0, Duel::SECRET_A)).await;
    duel.both("ended").await;
}
