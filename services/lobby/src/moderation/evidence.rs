//! A player's statistics as they are stored, and as a moderator is shown them.

use picas_cluster::record::encode;
use picas_protocol::moderation::{Evidence, Sign};
use picas_solver::PlayRecord;
use serde::{Deserialize, Serialize};

/// A player whom a moderator has cleared is reported again only after this many more guesses.
const GUESSES_BETWEEN_REPORTS: u64 = 300;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredRecord {
    play: PlayRecord,
    /// How many guesses remain until they can be reported again.
    quiet_for: u64,
}

impl StoredRecord {
    /// A record that can't be read starts afresh.
    pub fn decode(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    /// Returns the record with later play added, and whether to report the player.
    pub fn updated(mut self, later: &PlayRecord) -> (String, bool) {
        self.play.add(later);
        self.quiet_for = self.quiet_for.saturating_sub(later.guesses());
        let is_reported = self.quiet_for == 0 && self.play.signs().is_unusual();
        if is_reported {
            self.quiet_for = GUESSES_BETWEEN_REPORTS;
        }
        (encode(&self), is_reported)
    }

    pub fn evidence(&self) -> Evidence {
        let (play, signs) = (&self.play, self.play.signs());
        let (guesses, contradictions) = (play.guesses(), play.contradictions());
        let (strength, time_correlation) = (play.strength(), play.time_correlation());
        let findings = [
            (
                Sign::FewContradictions,
                signs.few_contradictions,
                format!("They contradicted a clue in {contradictions} of {guesses} guesses"),
            ),
            (
                Sign::NearBest,
                signs.near_best,
                format!(
                    "Their guesses do better than {:.0}% of those that fit the clues",
                    100.0 * strength
                ),
            ),
            (
                Sign::EvenTime,
                signs.even_time,
                format!(
                    "Their time follows the position's difficulty with a correlation of {time_correlation:.2}"
                ),
            ),
        ];
        let sentence = |(_, is_unusual, text): &(Sign, bool, String)| {
            format!("{text}{}.", if *is_unusual { ", which is unusual" } else { "" })
        };
        Evidence {
            guesses,
            contradictions,
            strength,
            time_correlation,
            summary: findings.each_ref().map(sentence).join(" "),
            signs: findings.iter().filter_map(|finding| finding.1.then_some(finding.0)).collect(),
        }
    }
}
