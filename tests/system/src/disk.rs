//! `picas serve` on a disk that fills up.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;

use picas_harness::deployment::{DeploymentBuilder, Shape};
use picas_harness::http::get;
use picas_harness::player::{Duel, terms};
use picas_harness::process::binary;

#[tokio::test]
async fn it_is_unready_while_its_disk_is_full_and_then_plays_on() {
    // The server gets a small file system, in a mount namespace that ends with it.
    let folder = tempfile::tempdir().unwrap();
    let (wrapper, mount) =
        (folder.path().join("picas"), "mount -t tmpfs -o size=16m disk picas-data");
    let script = format!(
        "#!/bin/sh\nmkdir picas-data\nexec unshare -Urm sh -c '{mount} && exec \"$@\"' sh {:?} \"$@\"\n",
        binary()
    );
    fs::write(&wrapper, script).unwrap();
    fs::set_permissions(&wrapper, Permissions::from_mode(0o755)).unwrap();
    let picas = DeploymentBuilder::new(Shape::Embedded).binary("serve", wrapper).start().await;
    let (serve, mut duel) = (picas.node("lobby", 0), Duel::playing(&picas, terms()).await);

    let ballast = format!("/proc/{}/cwd/picas-data/ballast", serve.id());
    let mut zeros = std::io::Read::take(std::io::repeat(0), 32 << 20);
    std::io::copy(&mut zeros, &mut File::create(&ballast).unwrap()).unwrap_err();
    serve.await_readiness(503).await;
    serve.await_log("full disk").await;
    assert_eq!(get(&serve.url("/healthz")).await.status, 503);
    assert_eq!(get(&serve.admin_url("/livez")).await.status, 200);
    let guess = duel.a.ask(duel.guess(0, Duel::MISS));
    serve.await_log("cannot use the data folder").await;

    fs::remove_file(&ballast).unwrap();
    serve.await_ready().await;
    assert_eq!(duel.a.reply(guess).await["type"], "ok");
    duel.b.ok(duel.guess(0, Duel::SECRET_A)).await;
    duel.both("ended").await;
    picas.record(&duel.id).await;
}
