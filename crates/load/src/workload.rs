//! Schedules the arrival of the groups that play, and of the players who stay idle.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::Instant;

use crate::counters::Step;
use crate::group::Group;
use crate::player::Player;
use crate::run::Run;

/// Idle viewers fetch the lobby's lists as often as the web client does.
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
            tasks.spawn_local(play_repeatedly(
                run.clone(),
                number,
                arrival(number, scenario.matches),
            ));
        }),
        Some(rate) => start_at_rate(run, rate, &mut tasks).await,
    }
    tasks.join_all().await;
}

/// Plays one match after another. Players whose match went wrong are replaced.
async fn play_repeatedly(run: Rc<Run>, number: u32, mut due: Instant) {
    run.sleep_until(due).await;
    while run.includes(due) {
        if let Some(mut group) = Box::pin(Group::connect(&run, number, due)).await {
            due = Instant::now();
            while run.includes(due) && group.play(due).await.is_some() {
                due = group.next_due();
            }
        }
        due = Instant::now() + run.scenario.think.min(POLL_EVERY);
        run.sleep_until(due.min(run.ends)).await;
    }
}

/// Starts matches on a fixed schedule, however slow the earlier ones are. Each uses a group that
/// has finished its match, or else a new one.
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
        run.sleep_until(due).await;
        if run.is_cut_short() {
            return;
        }
        while tasks.try_join_next().is_some() {}
        let (run, free, known) = (run.clone(), free.clone(), free.borrow_mut().pop());
        tasks.spawn_local(async move {
            let group = match known {
                Some(group) => Some(group),
                None => Group::connect(&run, number, due).await,
            };
            if let Some(mut group) = group
                && group.play(due).await.is_some()
            {
                free.borrow_mut().push(group);
            }
        });
    }
}

async fn stay_idle(run: Rc<Run>, number: u32, mut due: Instant, polls: bool) {
    run.sleep_until(due).await;
    if run.is_cut_short() {
        return;
    }
    let Some(player) = Player::arrive(&run, number, due, None).await else { return };
    let storm = async {
        if let Some(storm) = run.storm() {
            run.sleep_until(storm).await;
            if !run.is_cut_short() {
                player.drop_connection(&run, storm).await;
            }
        }
    };
    let poll = async {
        while polls && run.includes(due + POLL_EVERY) {
            due += POLL_EVERY;
            run.sleep_until(due).await;
            if run.is_cut_short() {
                return;
            }
            let lists = async {
                let _permit = run.requests.acquire().await;
                run.api.offers(1).await.and(run.api.activity().await)
            };
            if let Some(Err(error)) = run.time(Step::List, due, Box::pin(lists)).await {
                run.count_error(&error);
            }
        }
    };
    tokio::join!(storm, poll, run.sleep_until(run.ends));
}
