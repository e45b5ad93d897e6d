//! Results that are sent to the operator's receiver.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use picas_harness::deployment::{DeploymentBuilder, OPERATOR_KEY, Shape};
use picas_harness::player::{beat, terms};
use picas_harness::wait::TIMEOUT;
use serde_json::{Value, json};
use sha2::Sha256;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

on_both_shapes!(each_result_arrives_in_order_whatever_fails);

const SECRET: &[u8] = b"thirty-two bytes of secret bytes";

/// A request whose signature has been checked, and that has not been answered.
struct Delivery {
    stream: BufReader<TcpStream>,
    id: String,
    body: Value,
}

impl Delivery {
    async fn next(receiver: &TcpListener) -> Self {
        let mut stream =
            BufReader::new(timeout(TIMEOUT, receiver.accept()).await.unwrap().unwrap().0);
        let (mut headers, mut line) = (HashMap::new(), String::new());
        while stream.read_line(&mut line).await.unwrap() > 2 {
            headers.extend(
                line.trim()
                    .split_once(": ")
                    .map(|(name, value)| (name.to_owned(), value.to_owned())),
            );
            line.clear();
        }
        let mut body = vec![0; headers["content-length"].parse().unwrap()];
        stream.read_exact(&mut body).await.unwrap();
        let mac = Hmac::<Sha256>::new_from_slice(SECRET).unwrap();
        let mac = mac
            .chain_update(format!("{}.{}.", headers["webhook-id"], headers["webhook-timestamp"]))
            .chain_update(&body);
        assert_eq!(
            headers["webhook-signature"],
            format!("v1,{}", BASE64.encode(mac.finalize().into_bytes()))
        );
        Self {
            stream,
            id: headers["webhook-id"].clone(),
            body: serde_json::from_slice(&body).unwrap(),
        }
    }

    async fn answer(mut self, status: u16) -> (String, Value) {
        let response = format!(
            "HTTP/1.1 {status} X\r\nlocation: /\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
        );
        self.stream.write_all(response.as_bytes()).await.unwrap();
        (self.id, self.body)
    }
}

async fn each_result_arrives_in_order_whatever_fails(shape: Shape) {
    let receiver = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut picas = DeploymentBuilder::recorded(shape)
        .env("PICAS_WEBHOOK_URL", &format!("http://{}/hook", receiver.local_addr().unwrap()))
        .env("PICAS_WEBHOOK_SECRET", &format!("whsec_{}\r\n", BASE64.encode(SECRET)))
        .start()
        .await;
    let (mut a, mut b) = (picas.player("Ana", 0).await, picas.player("Bo", 1).await);
    let mut ids = vec![beat(&mut a, &mut b, terms()).await];
    let unanswered = Delivery::next(&receiver).await;
    for _ in 0..2 {
        ids.push(beat(&mut a, &mut b, terms()).await);
        picas.record(ids.last().unwrap()).await;
    }
    picas
        .call(
            OPERATOR_KEY,
            &format!("POST operator/matches/{}/annul", ids[0]),
            json!({"reason": "Why not"}),
        )
        .await
        .json(200);

    let lobby = picas.node_mut("lobby", 0);
    lobby.kill().await;
    lobby.restart().await;
    let mut seen = vec![(unanswered.id, unanswered.body)];
    for status in [500, 204, 307, 200, 200, 200] {
        seen.push(Delivery::next(&receiver).await.answer(status).await);
    }
    let (ended, annulled) =
        (|at: usize| format!("ended_{}", ids[at]), format!("annulled_{}", ids[0]));
    let expected = [ended(0), ended(0), ended(0), ended(1), ended(1), ended(2), annulled];
    assert_eq!(seen.iter().map(|(id, _)| id.clone()).collect::<Vec<_>>(), expected);
    assert_eq!(
        (&seen[0].1["type"], &seen[6].1["type"]),
        (&json!("match.ended"), &json!("match.annulled"))
    );
    let feed = picas.call(OPERATOR_KEY, "GET operator/results", Value::Null).await.json(200);
    assert_eq!(seen[2].1["data"], feed["results"][0]);
}
