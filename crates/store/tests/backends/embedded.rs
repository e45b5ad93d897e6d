//! Tests of the embedded backend's data folder, and of its in-memory variant.

use std::fs;
use std::path::Path;
use std::time::Duration;

use futures_util::FutureExt;
use picas_store::embedded::{OpenError, in_memory, open};
use picas_store::{Change, Key, LIVE, Slot};

use crate::fixture::*;

fn open_error(dir: &Path) -> OpenError {
    let error = open(dir).err().expect("it opened");
    assert!(!error.to_string().contains('\n'), "{error}");
    error
}

#[test]
fn a_folder_has_one_user_at_a_time() {
    let dir = tempfile::tempdir().unwrap();
    let first = open(dir.path()).unwrap();
    assert!(matches!(open_error(dir.path()), OpenError::InUse(_)));
    drop(first);
    assert!(open(dir.path()).is_ok());
}

#[test]
fn reopening_keeps_everything_but_the_members() {
    let dir = tempfile::tempdir().unwrap();
    let (row, lasting, brief) = (Key::row("t", 1), Key::plain("k", 1), Key::plain("k", 2));
    run(async {
        let backend = open(dir.path()).unwrap();
        let log = log_of(&backend, 2).await;
        let lives = [(&lasting, HOUR), (&brief, Duration::from_millis(200))];
        let keys = lives.map(|(key, life)| Change::PutFor(key.clone(), "x".into(), life));
        apply(&backend, Slot::Lobby, keys).await;
        apply(&backend, Slot::Members, [put(&row, "x")]).await;
        drop(backend.store.write(Slot::Lobby, changes([put(&row, "x")])));
        drop(backend);

        let backend = open(dir.path()).unwrap();
        assert_eq!(backend.store.read(SHARD, log).await.unwrap(), [entry(1), entry(2)]);
        assert!(value(&backend, Slot::Shard(SHARD), &Key::row(LIVE, log)).await.is_some());
        assert!(value(&backend, Slot::Lobby, &row).await.is_some());
        assert!(value(&backend, Slot::Lobby, &lasting).await.is_some());
        assert_eq!(value(&backend, Slot::Members, &row).await, None);
        wait_until("it expires", async || value(&backend, Slot::Lobby, &brief).await.is_none())
            .await;
    });
}

#[test]
fn what_is_acknowledged_is_in_the_files_without_a_clean_stop() {
    let (dir, copy) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    run(async {
        let backend = open(dir.path()).unwrap();
        let log = log_of(&backend, 2).await;
        for file in ["store.sqlite", "store.sqlite-wal"] {
            fs::copy(dir.path().join(file), copy.path().join(file)).unwrap();
        }
        let survivor = open(copy.path()).unwrap();
        assert_eq!(survivor.store.read(SHARD, log).await.unwrap(), [entry(1), entry(2)]);
    });
}

#[test]
fn heartbeats_and_reads_write_nothing_to_disk() {
    let dir = tempfile::tempdir().unwrap();
    let journal = || fs::read(dir.path().join("store.sqlite-wal")).unwrap();
    run(async {
        let backend = open(dir.path()).unwrap();
        let at_first = journal();
        apply(&backend, Slot::Members, [put(&Key::row("nodes", 1), "x")]).await;
        probe(&backend).await.unwrap();
        assert!(journal() == at_first);
        log_of(&backend, 1).await;
        assert!(journal() != at_first);
    });
}

#[cfg(unix)]
#[test]
fn the_folder_and_its_files_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let parent = tempfile::tempdir().unwrap();
    let dir = parent.path().join("new/data");
    let _backend = open(&dir).unwrap();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&dir), 0o700);
    assert_eq!(mode(&dir.join("store.sqlite")), 0o600);
    assert_eq!(mode(&dir.join("store.sqlite-wal")), 0o600);
}

#[test]
fn a_folder_that_cannot_be_made_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(matches!(open_error(&file.path().join("data")), OpenError::NotWritable { .. }));
}

#[test]
fn a_damaged_store_is_refused_and_left_alone() {
    // Corrupt the file from its header on in one case, and from its second page on in the other.
    for from in [0, 4096] {
        let dir = tempfile::tempdir().unwrap();
        drop(open(dir.path()).unwrap());
        let file = dir.path().join("store.sqlite");
        let mut bytes = fs::read(&file).unwrap();
        bytes[from..].fill(b'x');
        fs::write(&file, &bytes).unwrap();
        assert!(matches!(open_error(dir.path()), OpenError::Damaged { .. }));
        assert!(fs::read(&file).unwrap() == bytes);
    }
}

#[test]
fn a_newer_format_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    drop(open(dir.path()).unwrap());
    let database = rusqlite::Connection::open(dir.path().join("store.sqlite")).unwrap();
    database.execute_batch("PRAGMA user_version = 99").unwrap();
    drop(database);
    assert!(matches!(open_error(dir.path()), OpenError::Newer { format: 99, .. }));
}

#[test]
fn in_memory_calls_are_ready_at_once_and_scans_are_sorted() {
    let store = in_memory().store;
    let rows = changes(["b", "c", "a"].map(|name| put(&Key::row("t", name), "x")));
    assert_eq!(store.write(Slot::Lobby, rows).now_or_never(), Some(Ok(true)));
    let rows = store.scan(Slot::Lobby, "t").now_or_never().unwrap().unwrap();
    assert_eq!(rows.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["a", "b", "c"]);
}

#[tokio::test(start_paused = true)]
async fn in_memory_expiry_follows_virtual_time() {
    let (backend, key, tick) = (in_memory(), Key::plain("k", 1), Duration::from_millis(1));
    apply(&backend, Slot::Lobby, [Change::PutFor(key.clone(), "x".into(), HOUR)]).await;
    tokio::time::advance(HOUR - tick).await;
    assert!(value(&backend, Slot::Lobby, &key).await.is_some());
    tokio::time::advance(tick).await;
    assert_eq!(value(&backend, Slot::Lobby, &key).await, None);
}
