//! A host platform's logins and frames.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use picas_harness::deployment::{
    Deployment, DeploymentBuilder, OPERATOR_KEY, PASSWORD, Shape, TOKEN_SECRET,
};
use picas_harness::http::{Response, get};
use picas_harness::player::{Credentials, beat, command, rated, terms};
use picas_harness::process::ProcessBuilder;
use picas_harness::wait::eventually;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::accounts::refusal_of;
use crate::operator::arrange;
use crate::settings::{file_with, path_of};

on_both_shapes!(
    a_platforms_token_gives_a_stable_player,
    keys_are_fetched_again_when_they_change,
    deleting_an_account_resets_nothing
);

const ISSUER: &str = "https://id.example";

struct Signer {
    id: &'static str,
    key: EncodingKey,
}

impl Signer {
    fn new(id: &'static str) -> Self {
        let pkcs8 = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
        Self {
            id,
            key: EncodingKey::from_ed_der(&[&pkcs8[..], &rand::random::<[u8; 32]>()].concat()),
        }
    }

    fn jwks(&self) -> String {
        let mut key = Jwk::from_encoding_key(&self.key, Algorithm::EdDSA).unwrap();
        key.common.key_id = Some(self.id.into());
        json!({"keys": [{"kty": "of a later age", "kid": "odd"}, key]}).to_string()
    }

    /// Signs a valid token with `changes` applied to its claims. A null removes a claim.
    fn sign(&self, changes: Value) -> String {
        let mut claims = json!({"iss": ISSUER, "aud": "picas", "sub": "user-1", "exp": now() + 600, "name": "Ana"});
        let fields = claims.as_object_mut().unwrap();
        fields.extend(changes.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        let header = Header { kid: Some(self.id.into()), ..Header::new(Algorithm::EdDSA) };
        jsonwebtoken::encode(&header, &claims, &self.key).unwrap()
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

fn hosted(shape: Shape, jwks: &str) -> DeploymentBuilder {
    DeploymentBuilder::recorded(shape)
        .with("jwt-issuer", &format!("{ISSUER}\n"))
        .with("jwt-audience", "picas")
        .with("jwks", jwks)
}

async fn exchange(picas: &Deployment, jwt: String) -> Response {
    picas.post("platform-tokens", json!({"jwt": jwt})).await
}

async fn a_platforms_token_gives_a_stable_player(shape: Shape) {
    let (signer, file) = (Signer::new("a"), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, format!("\u{FEFF}{}\r\n", signer.jwks())).unwrap();
    let plan = hosted(shape, file.path().to_str().unwrap()).with("token-secret", TOKEN_SECRET);
    let picas = plan.with("no-guests", "true").with("no-passwords", "1").start().await;
    let log_in = async |changes| {
        Credentials::from_json(&exchange(&picas, signer.sign(changes)).await.json(201))
    };

    assert!(picas.node("lobby", 0).await_log("of a later age").await.contains("odd"));
    let eva = json!({"sub": "eva", "preferred_username": "eva@example.com", "name": "Eva Luna"});
    assert_eq!(log_in(eva).await.player["name"], "Eva Luna");

    let ana = log_in(json!({})).await;
    assert_eq!(ana.player, json!({"id": ana.id(), "name": "Ana", "account": true}));
    assert_eq!(log_in(json!({"name": "Eva", "aud": ["other", "picas"]})).await.player, ana.player);
    let namesake = log_in(json!({"sub": "user-2"})).await;
    assert!(namesake.player["name"].as_str().unwrap().starts_with("Ana "), "{namesake:?}");

    let shared_secret = jsonwebtoken::encode(
        &Header::default(),
        &json!({}),
        &EncodingKey::from_secret(&[7; 32]).unwrap(),
    );
    for (jwt, cause) in [
        (signer.sign(json!({"iss": "https://other.example"})), "issuer"),
        (signer.sign(json!({"aud": "chess"})), "audience"),
        (signer.sign(json!({"aud": null})), "aud"),
        (signer.sign(json!({"exp": now() - 600})), "expired"),
        (signer.sign(json!({"exp": null})), "exp"),
        (signer.sign(json!({"nbf": now() + 600})), "not valid yet"),
        (signer.sign(json!({"sub": ""})), "subject"),
        (Signer::new("a").sign(json!({})), "signature"),
        (shared_secret.unwrap(), "no key"),
        (Signer::new("odd").sign(json!({})), r#"key "odd" of the JWKS can't be used"#),
        ("eyJhbGciOiJub25lIn0.e30.".into(), "not a signed JWT"),
    ] {
        let problem = exchange(&picas, jwt).await.json(401);
        assert!(problem["detail"].as_str().unwrap().contains(cause), "{cause}: {problem}");
    }

    let players = json!([{"subject": "user-1"}, {"subject": "user-3", "name": "Cy"}]);
    let made = arrange(&picas, "k", &json!({"players": players, "terms": rated()})).await.json(201);
    let cy = log_in(json!({"sub": "user-3"})).await;
    assert_eq!(made["players"], json!([ana.player, cy.player]));
    picas.connect(&cy, 0).await.ok(json!({"type": "resign", "match": made["id"]})).await;
    picas.record(made["id"].as_str().unwrap()).await;
    let feed = picas.call(OPERATOR_KEY, "GET operator/results", Value::Null).await.json(200);
    assert_eq!(feed["results"][0]["subjects"], json!(["user-1", "user-3"]));

    for route in ["guests", "accounts", "tokens"] {
        let answer = picas.post(route, json!({"name": "Di", "password": PASSWORD})).await;
        assert_eq!(answer.problem(403), "switched_off");
    }
    let elsewhere =
        DeploymentBuilder::new(Shape::Embedded).with("token-secret", TOKEN_SECRET).start().await;
    assert_eq!(refusal_of(&picas, &elsewhere.guest("Di").await.token).await, "unauthorized");
}

async fn keys_are_fetched_again_when_they_change(shape: Shape) {
    let (listener, served) =
        (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(Mutex::new(String::new())));
    let (url, body) = (format!("http://{}/jwks", listener.local_addr().unwrap()), served.clone());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut lines = BufReader::new(&mut stream).lines();
            while lines.next_line().await.unwrap().is_some_and(|line| !line.is_empty()) {}
            let response =
                format!("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{}", body.lock().unwrap());
            stream.write_all(response.as_bytes()).await.unwrap();
        }
    });
    let (picas, signers) =
        (hosted(shape, &url).start().await, [Signer::new("old"), Signer::new("new")]);
    assert_eq!(exchange(&picas, signers[0].sign(json!({}))).await.problem(503), "unavailable");
    for signer in &signers {
        *served.lock().unwrap() = signer.jwks();
        let is_taken =
            async || (exchange(&picas, signer.sign(json!({}))).await.status == 201).then_some(());
        eventually("the key to be known", is_taken).await;
    }
    assert_eq!(exchange(&picas, signers[0].sign(json!({}))).await.status, 401);
}

#[tokio::test]
async fn the_operator_may_name_the_claim_of_the_public_name() {
    let signer = Signer::new("a");
    let file = file_with(&signer.jwks());
    let picas = hosted(Shape::Embedded, path_of(&file)).with("jwt-name-claim", "tag").start().await;
    let name = async |changes| {
        exchange(&picas, signer.sign(changes)).await.json(201)["player"]["name"].take()
    };
    assert_eq!(name(json!({"tag": "Lu"})).await, "Lu");
    assert!(name(json!({"sub": "user-2"})).await.as_str().unwrap().starts_with("Player"));
}

#[tokio::test]
async fn only_listed_origins_may_frame_the_page() {
    for (args, policy) in [
        (&[][..], "frame-ancestors 'none';"),
        (
            &["--frame-ancestors", "https://a.example/, https://*.b.example:8443"],
            "frame-ancestors https://a.example https://*.b.example:8443;",
        ),
    ] {
        let serve = ProcessBuilder::new(&["serve"]).args(args).start().await;
        let page = get(&serve.url("/")).await;
        assert!(page.header("content-security-policy").contains(policy), "{page:?}");
    }
}

#[tokio::test]
async fn settings_that_cannot_work_are_refused_at_the_start() {
    for (args, cause) in [
        (&["--frame-ancestors", "https://a.example; script-src *"][..], "an origin with no path"),
        (&["--jwt-issuer", ISSUER], "--jwt-audience"),
        (
            &["--jwt-issuer", ISSUER, "--jwt-audience", "a", "--jwks", "missing.json"],
            "missing.json",
        ),
        (&["--no-guests", "--no-passwords"], "nobody could come in"),
        (&["--database", "mysql://ana:hunter2@db/picas"], "postgres://"),
    ] {
        let (code, process) = ProcessBuilder::new(&["serve"]).args(args).finish().await;
        let log = process.log();
        assert!(code == Some(2) && log.lines().count() == 1 && log.contains(cause), "{log}");
        assert!(!log.contains("hunter2"));
    }
}

async fn deleting_an_account_resets_nothing(shape: Shape) {
    let signer = Signer::new("a");
    let file = file_with(&signer.jwks());
    let picas = hosted(shape, path_of(&file)).start().await;
    let log_in = async || {
        let body =
            json!({"jwt": signer.sign(json!({"sub": "user-secret"})), "even_if_banned": true});
        Credentials::from_json(&picas.post("platform-tokens", body).await.json(201))
    };
    let (first, bo) = (log_in().await, picas.account("Bo").await);
    let (mut a, mut b) = (picas.connect(&first, 0).await, picas.connect(&bo, 1).await);
    picas.record(&beat(&mut b, &mut a, rated()).await).await;
    for _ in 0..3 {
        let offer = b.make_offer(command::offer(&terms())).await;
        let id = a.ok(command::accept(&offer)).await["match"].take();
        a.ok(json!({"type": "resign", "match": id})).await;
        picas.record(id.as_str().unwrap()).await;
    }
    picas
        .call(&bo.token, "POST reports", json!({"player": first.id(), "reason": "boosting"}))
        .await
        .json(201);
    let ratings = picas.profile(&first).await["ratings"].take();
    assert_eq!(picas.call(&first.token, "POST me/delete", json!({})).await.status, 204);
    let search = async || {
        picas
            .call(OPERATOR_KEY, "GET operator/players?subject=user-secret", Value::Null)
            .await
            .json(200)["players"]
            .take()
    };
    assert_eq!(search().await, json!([]));

    let second = log_in().await;
    let profile = picas.profile(&second).await;
    assert_ne!(second.id(), first.id());
    assert_eq!((&profile["ratings"], &profile["losses"]), (&ratings, &json!(0)));
    assert_eq!(search().await[0]["player"], second.player);
    let case = crate::moderation::read(&picas, "queue").await["cases"][0].take();
    assert_eq!((&case["player"], &case["reasons"]), (&second.player, &json!(["boosting"])));
    picas
        .connect(&second, 0)
        .await
        .refused(json!({"type": "seek", "terms": terms()}), "paused")
        .await;

    let route = format!("operator/players/{}", second.id());
    let ban = picas
        .call(OPERATOR_KEY, &format!("PATCH {route}"), json!({"ban_ms": 600_000}))
        .await
        .json(200);
    assert_eq!(
        picas.call(OPERATOR_KEY, &format!("POST {route}/delete"), Value::Null).await.status,
        204
    );
    let third = log_in().await;
    assert_eq!(refusal_of(&picas, &third.token).await, "banned");
    assert_eq!(search().await[0]["banned_until_ms"], ban["banned_until_ms"]);

    picas
        .call(OPERATOR_KEY, &format!("POST operator/players/{}/delete", third.id()), Value::Null)
        .await;
    picas.database().execute("UPDATE departed SET deleted_at = deleted_at - 15552000000");
    let fresh = log_in().await;
    assert_eq!(picas.profile(&fresh).await["ratings"]["positional"]["games"], 0);
    picas.connect(&fresh, 0).await;
}
