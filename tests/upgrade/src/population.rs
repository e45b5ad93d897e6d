//! Accounts, history and live matches that must survive every step of an upgrade and a rollback.

use picas_harness::deployment::{Deployment, OPERATOR_KEY, PASSWORD};
use picas_harness::player::{Credentials, Duel, Socket, beat, rated};
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::release::remove_unset;

/// Three pairs of accounts. Each pair has a rated match that stays live until the end.
const NAMES: [&str; 6] = ["Ana", "Íñigo", "花子", "İpek", "Bo", "Cy"];

pub struct Population {
    accounts: Vec<Credentials>,
    guest: Credentials,
    live: Vec<Duel>,
    /// The number of guesses that each player of a live match has made.
    rounds: u64,
    /// Each ended match's id, with what was said of it when it was new.
    history: Vec<(String, Value)>,
}

impl Population {
    pub async fn create(picas: &Deployment) -> Self {
        let guest = picas.guest("A guest").await;
        let mut all =
            Self { accounts: Vec::new(), guest, live: Vec::new(), rounds: 0, history: Vec::new() };
        for names in NAMES.chunks(2) {
            let (a, b) = all.add_pair(picas, names[0], names[1]).await;
            let mut terms = rated();
            terms["clock_ms"] = 1_800_000.into();
            let mut duel = Duel::between(a, b, terms).await;
            duel.choose(Duel::SECRET_A, Duel::SECRET_B).await;
            all.live.push(duel);
        }
        all
    }

    /// Checks all that exists so far, plays a round of each live match, and adds accounts and history.
    pub async fn check_and_grow(&mut self, picas: &Deployment) {
        self.check_stored(picas).await;
        for duel in &mut self.live {
            duel.a = picas.connect(&duel.a.guest(), duel.node_a).await;
            duel.b = picas.connect(&duel.b.guest(), duel.node_b).await;
            duel.a.ok(duel.guess(self.rounds, Duel::MISS)).await;
            duel.b.ok(duel.guess(self.rounds, Duel::MISS)).await;
        }
        self.rounds += 1;
        self.add_pair(picas, &format!("Winner {}", self.rounds), &format!("Loser {}", self.rounds))
            .await;
    }

    /// Ends the live matches, and checks that each kept every guess and that each result counts once.
    pub async fn finish(mut self, picas: &Deployment) {
        self.check_and_grow(picas).await;
        for mut duel in std::mem::take(&mut self.live) {
            duel.a.ok(duel.guess(self.rounds, Duel::SECRET_B)).await;
            let record = picas.record(&duel.id).await;
            assert_eq!(record["guesses"], duel.by_seat(self.rounds + 1, self.rounds), "{record}");
            assert_eq!(picas.profile(&duel.a.guest()).await["ratings"]["positional"]["games"], 3);
            self.history.push((duel.id.clone(), describe(picas, &duel.id).await));
        }
        self.check_stored(picas).await;
        let mut feed = Vec::new();
        let mut cursor = json!("0");
        loop {
            let line =
                format!("GET operator/results?limit=1000&after={}", cursor.as_str().unwrap());
            let mut page = picas.call(OPERATOR_KEY, &line, Value::Null).await.json(200);
            feed.extend(
                page["results"].as_array().unwrap().iter().map(|result| result["id"].clone()),
            );
            cursor = page["cursor"].take();
            if page["has_more"] == false {
                break;
            }
        }
        for (id, _) in &self.history {
            assert_eq!(feed.iter().filter(|listed| *listed == id).count(), 1, "{id}");
        }
        println!(
            "{} accounts, {} of their matches, and {} rounds of each live match were kept, among {} results",
            self.accounts.len(),
            self.history.len(),
            self.rounds,
            feed.len()
        );
    }

    /// Registers two accounts, which play two rated matches. Returns their sockets.
    async fn add_pair(
        &mut self,
        picas: &Deployment,
        winner: &str,
        loser: &str,
    ) -> (Socket, Socket) {
        let pair = [picas.account(winner).await, picas.account(loser).await];
        let (mut a, mut b) = (picas.connect(&pair[0], 0).await, picas.connect(&pair[1], 1).await);
        for _ in 0..2 {
            let id = beat(&mut a, &mut b, rated()).await;
            self.history.push((id.clone(), describe(picas, &id).await));
        }
        self.accounts.extend(pair);
        (a, b)
    }

    async fn check_stored(&self, picas: &Deployment) {
        assert_eq!(picas.connect(&self.guest, 0).await.welcome["player"], self.guest.player);
        for account in &self.accounts {
            let me = picas.call(&account.token, "GET me", Value::Null).await.json(200);
            assert_eq!(me["player"], account.player);
        }
        // Hashing is slow, so only the oldest and the newest password are tried.
        for account in [&self.accounts[0], self.accounts.last().unwrap()] {
            let login = json!({"name": account.player["name"], "password": PASSWORD});
            assert_eq!(picas.post("tokens", login).await.json(201)["player"], account.player);
        }
        for (id, earlier) in &self.history {
            assert_eq!(&describe(picas, id).await, earlier);
        }
    }
}

/// An ended match's record and result.
async fn describe(picas: &Deployment, id: &str) -> Value {
    let mut record = picas.record(id).await;
    remove_unset(&mut record, &["tournament"]);
    let view =
        async || Some(picas.get(&format!("matches/{id}")).await).filter(|view| view.status == 200);
    json!([record, eventually("the match's view", view).await.json(200)["result"]])
}
