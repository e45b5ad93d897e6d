use picas_protocol::{Failure, MatchId, Message, Phase, Player, View};
use picas_rules::{Code, ROWS_IN_VIEW};

/// Enough to look back at a match after its rematch began, without growing for ever.
const ENDED_VIEWS_KEPT: usize = 4;

/// What a [`Client`](crate::Client) knows.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// Known after the first `welcome`.
    pub player: Option<Player>,
    pub connected: bool,
    /// How many sockets have been welcomed.
    pub connections: u64,
    /// The player's match that ended last.
    pub last_match: Option<MatchId>,
    /// The match of which the rival has asked for a rematch.
    pub rematch_offered: Option<MatchId>,
    /// How many updates found their channel full.
    pub updates_dropped: u64,
    /// Why the client has stopped for good: the server refused its token.
    pub refusal: Option<Failure>,
    /// Oldest first.
    views: Vec<View>,
}

impl State {
    /// A match that is played or watched. Its times are as of its latest message.
    pub fn view(&self, id: MatchId) -> Option<&View> {
        self.views.iter().find(|view| view.id == id)
    }

    /// The match that the player is in.
    pub fn live(&self) -> Option<&View> {
        self.unfinished().next_back()
    }

    /// The player's matches whose end has not been seen. After an absence there may be two.
    pub(crate) fn unfinished(&self) -> impl DoubleEndedIterator<Item = &View> {
        self.views.iter().filter(|view| view.you.is_some() && view.phase != Phase::Ended)
    }

    pub(crate) fn hear(&mut self, message: &Message) {
        match message {
            Message::Welcome { player, last_match, .. } => {
                self.player = Some(player.clone());
                self.last_match = *last_match;
                self.connected = true;
                self.connections += 1;
            }
            Message::RematchOffered { r#match } => self.rematch_offered = Some(*r#match),
            Message::Match { view } => match self.views.iter().position(|it| it.id == view.id) {
                Some(known) => self.change(known, |old| old.clone_from(view)),
                None => self.add(View::clone(view)),
            },
            _ => {
                let id = message.moment().map(|at| at.r#match);
                if let Some(known) = self.views.iter().position(|it| Some(it.id) == id) {
                    self.change(known, |view| advance(view, message));
                }
            }
        }
    }

    /// No event carries a player's own secret, so it is noted when their `ready` is acknowledged.
    pub(crate) fn note_secret(&mut self, id: &str, typed: &str) {
        if let Some(view) = self.views.iter_mut().find(|view| view.id.as_str() == id)
            && let Some(seat) = view.you.and_then(|you| view.seats.get_mut(usize::from(you)))
            && let Ok(code) = typed.parse::<Code>()
        {
            seat.secret.get_or_insert(code.into());
        }
    }

    /// Drops a view that would otherwise go stale, if it passes the test.
    pub(crate) fn forget(&mut self, id: &str, test: fn(&View) -> bool) {
        self.views.retain(|view| view.id.as_str() != id || !test(view));
    }

    fn change(&mut self, index: usize, change: impl FnOnce(&mut View)) {
        let view = &mut self.views[index];
        let was_live = view.phase != Phase::Ended;
        change(view);
        if was_live && view.phase == Phase::Ended && view.you.is_some() {
            self.last_match = Some(view.id);
        }
    }

    fn add(&mut self, view: View) {
        if view.you.is_some() && view.phase != Phase::Ended {
            self.rematch_offered = None;
        }
        let has_ended = |view: &View| view.phase == Phase::Ended;
        let ended = self.views.iter().filter(|view| has_ended(view)).count();
        let mut surplus = ended.saturating_sub(ENDED_VIEWS_KEPT);
        self.views.retain(|view| {
            let goes = surplus > 0 && has_ended(view);
            surplus -= usize::from(goes);
            !goes
        });
        self.views.reserve_exact(1);
        self.views.push(view);
    }
}

/// Brings a view up to date with an event. Any other message, or an old event, changes nothing.
pub fn advance(view: &mut View, event: &Message) {
    let Some(at) = event.moment().filter(|at| at.r#match == view.id && at.seq > view.seq) else {
        return;
    };
    (view.seq, view.phase, view.turn) = (at.seq, at.phase, at.turn);
    (view.clocks_ms, view.running) = (at.clocks_ms, at.running);
    for (seat, left) in view.seats.iter_mut().zip(at.grace_left) {
        seat.grace_left_ms = left;
    }
    match event {
        Message::Readied { seat, .. } => {
            if let Some(seat) = view.seats.get_mut(usize::from(*seat)) {
                seat.ready = true;
            }
        }
        Message::Guessed { seat, row, .. } => {
            if let Some(seat) = view.seats.get_mut(usize::from(*seat)) {
                if seat.rows.len() >= ROWS_IN_VIEW {
                    seat.rows.remove(0);
                }
                seat.rows.push(row.clone());
                seat.row_count = row.index.saturating_add(1);
            }
        }
        Message::Clocks { seat, credit_ms: credit @ 1.., cause, .. } => {
            if let Some(seat) = view.seats.get_mut(usize::from(*seat)) {
                let total = seat.credited_ms.entry(cause.clone()).or_default();
                *total = total.saturating_add(*credit);
            }
        }
        Message::Ended { result, secrets, .. } => {
            view.result = Some(*result);
            for (seat, secret) in view.seats.iter_mut().zip(secrets) {
                seat.secret.clone_from(secret);
            }
        }
        _ => {}
    }
}
