use picas_protocol::{Failure, MatchId, Message, OfferId, Phase, Player, View};
use picas_rules::{Code, ROWS_IN_VIEW};

/// How many views of ended matches are kept. A few let a caller look at a match after its rematch
/// has begun, while memory stays bounded.
const ENDED_VIEWS_KEPT: usize = 4;

/// What a [`Client`](crate::Client) has learnt from the server: who the player is, whether they are
/// connected, and the matches that they play or watch.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// The player, known from the first `welcome` on.
    pub player: Option<Player>,
    pub connected: bool,
    /// How many connections have received a `welcome` so far.
    pub connections: u64,
    /// The live match that the latest `welcome` named. Its view may have yet to come.
    pub welcomed_match: Option<MatchId>,
    /// The player's match that ended last.
    pub last_match: Option<MatchId>,
    /// The match for which the opponent has offered a rematch.
    pub rematch_offered: Option<MatchId>,
    /// The latest challenge to the player. It may have closed since.
    pub challenge: Option<OfferId>,
    /// How many updates were dropped because their channel was full.
    pub updates_dropped: u64,
    /// The server's error, if it refused the token. The client has then stopped for good.
    pub refusal: Option<Failure>,
    /// The views of the matches played or watched, oldest first.
    views: Vec<View>,
}

impl State {
    /// Returns the view of a match that is played or watched. Its clocks show the values from the
    /// latest message, and do not tick.
    pub fn view(&self, id: MatchId) -> Option<&View> {
        self.views.iter().find(|view| view.id == id)
    }

    /// The match that the player is in.
    pub fn live(&self) -> Option<&View> {
        self.unfinished().next_back()
    }

    /// The player's matches that we have not seen end. After a reconnection there can be two: one
    /// that ended while we were away, and a new one.
    pub(crate) fn unfinished(&self) -> impl DoubleEndedIterator<Item = &View> {
        self.views.iter().filter(|view| view.you.is_some() && view.phase != Phase::Ended)
    }

    pub(crate) fn handle_message(&mut self, message: &Message) {
        match message {
            Message::Welcome { player, r#match, last_match, .. } => {
                self.player = Some(player.clone());
                (self.welcomed_match, self.last_match) = (*r#match, *last_match);
                self.connected = true;
                self.connections += 1;
            }
            Message::RematchOffered { r#match } => self.rematch_offered = Some(*r#match),
            Message::Challenged { offer } => self.challenge = Some(offer.id),
            Message::Match { view } => {
                match self.views.iter().position(|known| known.id == view.id) {
                    Some(known) => self.change(known, |old| old.clone_from(view)),
                    None => self.add(View::clone(view)),
                }
            }
            _ => {
                let id = message.moment().map(|at| at.r#match);
                if let Some(known) = self.views.iter().position(|view| Some(view.id) == id) {
                    self.change(known, |view| advance(view, message));
                }
            }
        }
    }

    /// Stores the player's own secret code in their view. No event contains it, so it is taken from
    /// their `ready` command once that is acknowledged.
    pub(crate) fn store_secret(&mut self, id: &str, typed: &str) {
        if let Some(view) = self.views.iter_mut().find(|view| view.id.as_str() == id)
            && let Some(seat) = view.you.and_then(|you| view.seats.get_mut(usize::from(you)))
            && let Ok(code) = typed.parse::<Code>()
        {
            seat.secret.get_or_insert(code.into());
        }
    }

    /// Removes a match's view, if `test` returns true for it. This is for views that will get no
    /// more updates.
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

/// Applies an event to a match's view. A message that is not an event, is about another match or
/// has already been applied changes nothing.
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
