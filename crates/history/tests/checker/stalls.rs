//! The list of stalls, and the watch on a thread.

use std::time::Duration;

use picas_history::Stalls;
use tokio::time::{Instant, sleep};

#[test]
fn stalls_that_overlap_become_one_and_a_full_list_leaves_none_out() {
    let (stalls, began) = (Stalls::default(), Instant::now());
    stalls.add(Instant::now());
    stalls.add(began);
    assert_eq!(stalls.since(began).len(), 1);

    for _ in 0..1_000 {
        std::thread::sleep(Duration::from_micros(1));
        stalls.add(Instant::now());
    }
    let kept = stalls.since(began);
    assert_eq!((kept.len(), kept[0].start), (256, began));
}

#[tokio::test]
async fn a_stall_lasts_until_the_tasks_that_were_ready_have_run() {
    let stalls = Stalls::of_this_thread();
    // None of these is a stall by itself, but the last one waits for all the others.
    let work = async || std::thread::sleep(Duration::from_micros(500));
    let (began, tasks) =
        (Instant::now(), (0..400).map(|_| tokio::spawn(work())).collect::<Vec<_>>());
    for task in tasks {
        task.await.unwrap();
    }
    sleep(Duration::from_millis(20)).await;
    let noted: Duration = stalls.since(began).iter().map(|stall| stall.end - stall.start).sum();
    assert!(noted >= Duration::from_millis(200), "{noted:?}");
}
