//! Each wrong Redis setting gives one line that says what to change.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::Path;

use picas_harness::servers::{Options, PASSWORD, Redis, Topology, certificate_authority};
use picas_store::StoreError;
use picas_store::redis::{Settings, TlsFiles, connect};

use crate::fixture::*;

/// Asserts that both a read and a subscription fail with a one-line configuration error that
/// contains `hint` and no password.
#[track_caller]
fn assert_misconfigured(settings: Settings, hint: &str) {
    let errors = run(async {
        match connect(settings) {
            Ok(backend) => {
                vec![probe(&backend).await.err(), backend.transport.subscribe("inbox").await.err()]
            }
            Err(error) => vec![Some(error)],
        }
    });
    for error in errors {
        let Some(StoreError::Misconfigured(line)) = error else { panic!("{hint}: {error:?}") };
        assert!(line.contains(hint), "{line}");
        assert!(!["\n", "sesame", "hunter2"].iter().any(|text| line.contains(text)), "{line}");
    }
}

fn edited(redis: &Redis, from: &str, to: &str) -> Settings {
    assert!(redis.url().contains(from));
    Settings { address: redis.url().replace(from, to).parse().unwrap(), ..settings(redis) }
}

const LOGIN: &str = "picas:open%40sesame%2F1@";

#[test]
fn credentials_and_permissions() {
    let redis = Redis::with(Options { acl: true, ..Options::default() });
    assert_misconfigured(
        edited(&redis, LOGIN, "picas:hunter2@"),
        "refused the user name or password",
    );
    assert_misconfigured(edited(&redis, LOGIN, ":hunter2@"), "refused the user name or password");
    assert_misconfigured(edited(&redis, LOGIN, ""), "needs a password");
    assert_misconfigured(Settings { prefix: "other".into(), ..settings(&redis) }, "ACL");

    // LSET is used only when an append is retried. A missing permission must be reported on
    // connecting, and not first during a failover.
    redis.on_primaries::<()>(&["ACL", "SETUSER", "picas", "-lset"]);
    let error = run(probe(&backend(&redis, 0))).unwrap_err();
    assert!(matches!(&error, StoreError::Misconfigured(line) if line.contains("LSET")), "{error}");

    redis.on_primaries::<()>(&["ACL", "SETUSER", "default", &format!(">{PASSWORD}")]);
    assert_eq!(run(probe(&connect(edited(&redis, "picas:", ":")).unwrap())), Ok(()));
}

#[test]
fn certificates() {
    let redis = Redis::with(Options { tls: true, ..Options::default() });
    let dir = tempfile::tempdir().unwrap();
    let with = |ca| Settings { tls: TlsFiles { ca, identity: None }, ..settings(&redis) };
    assert_misconfigured(with(None), "not trusted");
    assert_misconfigured(with(Some(certificate_authority(dir.path(), "127.0.0.1"))), "not trusted");
    assert_misconfigured(with(Some(dir.path().join("missing.pem"))), "missing.pem");
    assert_misconfigured(with(Some(dir.path().join("server.key"))), "no PEM certificate");
    assert_misconfigured(edited(&redis, "127.0.0.1", "localhost"), "needs another certificate");
    assert_misconfigured(edited(&redis, "rediss", "redis"), "starts with rediss");

    let plain = connect(Settings { tls: TlsFiles::default(), ..edited(&redis, "rediss", "redis") })
        .unwrap();
    let error = run(probe(&plain)).unwrap_err();
    assert!(error.to_string().contains("use rediss"), "{error}");
}

#[test]
fn client_certificates() {
    let redis = Redis::with(Options { tls: true, ..Options::default() });
    redis.on_primaries::<()>(&["CONFIG", "SET", "tls-auth-clients", "yes"]);
    let (own, foreign) = (redis.ca_file().unwrap(), tempfile::tempdir().unwrap());
    let (own, foreign) = (own.parent().unwrap(), foreign.path());
    certificate_authority(foreign, "127.0.0.1");
    let with = |certificate: &Path, key: &Path| {
        let identity = Some((certificate.join("server.pem"), key.join("server.key")));
        Settings { tls: TlsFiles { ca: redis.ca_file(), identity }, ..settings(&redis) }
    };
    assert_misconfigured(settings(&redis), "--redis-cert");
    assert_misconfigured(with(foreign, foreign), "refused the client certificate");
    assert_misconfigured(with(own, foreign), "client key");
    assert_eq!(run(probe(&connect(with(own, own)).unwrap())), Ok(()));

    // A certificate that is renewed in place is used from the next connection on.
    run(async {
        let backend = connect(with(foreign, foreign)).unwrap();
        assert!(probe(&backend).await.is_err());
        for name in ["server.pem", "server.key"] {
            std::fs::copy(own.join(name), foreign.join(name)).unwrap();
        }
        wait_until("the new certificate is used", async || probe(&backend).await.is_ok()).await;
    });
}

#[test]
fn a_single_redis_taken_for_something_else() {
    let redis = Redis::single();
    let at = |url: String| Settings { address: url.parse().unwrap(), ..settings(&redis) };
    assert_misconfigured(edited(&redis, "redis:", "redis+cluster:"), "use a redis:// URL");
    assert_misconfigured(
        at(redis.url().replace("redis:", "redis+sentinel:") + "/main"),
        "use a redis:// URL",
    );
    assert_misconfigured(at(redis.url() + "/99"), "no database 99");
    for prefix in ["", "{a}"] {
        assert_misconfigured(Settings { prefix: prefix.into(), ..settings(&redis) }, "prefix");
    }
}

#[test]
fn a_cluster_taken_for_a_single_redis() {
    let redis = Redis::cluster();
    let first = redis.url().replace("+cluster", "").split(',').next().unwrap().parse().unwrap();
    assert_misconfigured(
        Settings { address: first, ..settings(&redis) },
        "use a redis+cluster:// URL",
    );
}

#[test]
fn sentinels() {
    let topology = Topology::Sentinel;
    let redis =
        Redis::with(Options { topology, acl: true, sentinel_acl: true, ..Options::default() });
    assert_misconfigured(edited(&redis, "/main", "/other"), "no primary named other");
    assert_misconfigured(
        edited(&redis, LOGIN, "picas:hunter2@"),
        "refused the user name or password",
    );
    let first = redis.url().replace("+sentinel", "").split(',').next().unwrap().parse().unwrap();
    assert_misconfigured(
        Settings { address: first, ..settings(&redis) },
        "use a redis+sentinel:// URL",
    );
}

#[test]
fn an_old_redis() {
    let five = "-ERR unknown command `HELLO`, with args beginning with: `3`, `AUTH`, `hunter2`\r\n";
    let six = "%2\r\n$7\r\nversion\r\n$6\r\n6.2.14\r\n$4\r\nmode\r\n$10\r\nstandalone\r\n";
    for hello in [five, six] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("redis://:hunter2@{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut socket in listener.incoming().flatten() {
                while socket.read(&mut [0; 1024]).is_ok_and(|count| count > 0) {
                    let _ = socket.write_all(hello.as_bytes());
                }
            }
        });
        let address = address.parse().unwrap();
        assert_misconfigured(Settings::new(address, "p"), "Redis 7.0");
    }
}
