//! Who arrives when: tables of players, and those who only look on.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::player::Player;
use crate::run::Run;
use crate::table::Table;
use crate::tally::Step;

/// As often as the lobby's page asks.
const POLL_EVERY: Duration = Duration::from_millis(1500);

/// Ends when every match has been finished and checked.
pub async fn play(run: &Rc<Run>) {
    let (scenario, mut tasks) = (&run.scenario, JoinSet::new());
    let arrival =
        |number, of| run.began + scenario.ramp().mul_f64(f64::from(number) / f64::from(of));
    for (count, polls) in [(scenario.idle, false), (scenario.viewers, true)] {
        for number in 0..count {
            tasks.spawn_local(stay_idle(run.clone(), number, arrival(number, count), polls));
        }
    }
    match scenario.rate {
        None => (0..scenario.matches).for_each(|number| {
            tasks.spawn_local(hold(run.clone(), number, arrival(number, scenario.matches)));
        }),
        Some(rate) => start_at_rate(run, rate, &mut tasks).await,
    }
    tasks.join_all().await;
}

/// Plays one match after another. Players whose match went wrong are replaced.
async fn hold(run: Rc<Run>, number: u32, mut due: Instant) {
    sleep_until(due).await;
    while due < run.ends {
        if let Some(mut table) = Box::pin(Table::seat(&run, number, due)).await {
            due = Instant::now();
            while due < run.ends && table.play(due).await.is_some() {
                due = table.next_due();
            }
        }
        due = Instant::now() + run.scenario.think.min(POLL_EVERY);
        sleep_until(due.min(run.ends)).await;
    }
}

/// Each match is due at its time, however the others are doing. It takes players who are free, or new ones.
async fn start_at_rate(run: &Rc<Run>, rate: f64, tasks: &mut JoinSet<()>) {
    let (free, ramp) = (Rc::new(RefCell::new(Vec::new())), run.scenario.ramp().as_secs_f64());
    for number in 0.. {
        // The rate climbs evenly over the ramp.
        let at_full_rate = f64::from(number) / rate;
        let seconds = if at_full_rate < ramp / 2.0 {
            (2.0 * ramp * at_full_rate).sqrt()
        } else {
            at_full_rate + ramp / 2.0
        };
        let due = run.began + Duration::from_secs_f64(seconds);
        if due >= run.ends {
            return;
        }
        sleep_until(due).await;
        while tasks.try_join_next().is_some() {}
        let (run, free, known) = (run.clone(), free.clone(), free.borrow_mut().pop());
        tasks.spawn_local(async move {
            let table = match known {
                Some(table) => Some(table),
                None => Table::seat(&run, number, due).await,
            };
            if let Some(mut table) = table
                && table.play(due).await.is_some()
            {
                free.borrow_mut().push(table);
            }
        });
    }
}

async fn stay_idle(run: Rc<Run>, number: u32, mut due: Instant, polls: bool) {
    sleep_until(due).await;
    let Some(player) = Player::arrive(&run, number, due, None).await else { return };
    let weather = async {
        if let Some(storm) = run.storm() {
            sleep_until(storm).await;
            player.drop_connection(&run, storm).await;
        }
    };
    let poll = async {
        while polls && due + POLL_EVERY < run.ends {
            due += POLL_EVERY;
            sleep_until(due).await;
            let lists = async {
                let _turn = run.requests.acquire().await;
                run.api.offers(1).await.and(run.api.activity().await)
            };
            if let Some(Err(error)) = run.time(Step::List, due, Box::pin(lists)).await {
                run.count_error(&error);
            }
        }
    };
    tokio::join!(weather, poll, sleep_until(run.ends));
}
