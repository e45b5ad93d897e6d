//! The faults, and what is promised under each.

use std::time::Duration;

use clap::ValueEnum;
use picas_harness::servers::Topology;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Fault {
    /// A match node gets SIGTERM
    MatchDrain,
    /// A third match node joins
    MatchJoin,
    /// A match node gets SIGKILL
    MatchKill,
    /// A match node is paused past its time-out, and wakes
    MatchPause,
    /// A match node is cut off from Redis past its time-out; what it sent arrives late
    MatchCutOff,
    /// A match node is stopped for 1 s in every 1.25 s, until it hands over its matches
    MatchStutter,
    /// What Redis sends a match node is delayed by up to 1.5 s, until it hands over its matches
    MatchLag,
    /// As `match-lag`, but only what comes over its subscription is delayed
    MatchBusLag,
    /// A presence node gets SIGTERM
    PresenceDrain,
    /// A presence node gets SIGKILL
    PresenceKill,
    /// A presence node is paused past its time-out, and wakes before its clients give up
    PresenceStall,
    /// A presence node is paused until its clients have gone elsewhere
    PresencePause,
    /// A presence node is cut off from Redis until it has sent its clients elsewhere
    PresenceCutOff,
    /// A presence node is stopped for 1 s in every 1.25 s, until it hands over its sockets
    PresenceStutter,
    /// What Redis sends a presence node is delayed by up to 1.5 s, until it hands over its sockets
    PresenceLag,
    /// As `presence-lag`, but only what comes over its subscription is delayed
    PresenceBusLag,
    /// A presence node gets SIGKILL and some players never return, while other faults come and go
    NoReturn,
    /// A presence node with no socket is stopped for 1 s in every 1.25 s
    SpareStutter,
    /// What Redis sends a presence node with no socket is delayed by up to 1.5 s
    SpareLag,
    /// As `spare-lag`, but only what comes over its subscription is delayed
    SpareBusLag,
    /// Lobbies get SIGKILL before, after and around the write that starts a match
    LobbyKill,
    /// A lobby is paused as it starts a match; its write arrives after another lobby's
    LobbyPause,
    /// A match node's subscription dies in silence, and then a presence node's
    SubscriptionDead,
    /// The batch with a match's last event is lost
    LastEventLost,
    /// Each node of each service in turn gets SIGTERM, and is started again
    Rollout,
    /// Every service gets SIGKILL, and is started again later
    Outage,
    /// One match's actor panics
    ActorPanic,
    /// Redis closes every subscription
    SubscriptionCut,
    /// Every Redis server gets SIGKILL, and is started again with its data
    RedisRestart,
    /// A Redis primary gets SIGKILL, and a replica takes its place
    RedisFailover,
    /// A Redis primary gets SIGKILL, and is started again just as a failover begins
    RedisQuickRestart,
    /// A Redis primary is paused, and wakes; any replica has taken its place by then
    RedisPause,
    /// Half of the Redis Cluster's slots move
    RedisReshard,
    /// Redis comes back with no data
    RedisEmpty,
    /// Every match's log loses its last two entries
    LogCut,
}

use Fault::*;

impl Fault {
    pub fn name(self) -> String {
        self.to_possible_value().expect("no fault is hidden").get_name().to_owned()
    }

    pub fn applies_to(self, topology: Topology) -> bool {
        match self {
            RedisFailover | RedisQuickRestart => topology != Topology::Single,
            NoReturn => topology == Topology::Single,
            RedisReshard => topology == Topology::Cluster,
            _ => true,
        }
    }

    /// The longest that a move may wait.
    pub fn resumes_within(self) -> Option<Duration> {
        match self {
            MatchDrain | MatchJoin | SpareStutter | SpareLag | SpareBusLag => {
                Some(Duration::from_millis(300))
            }
            MatchKill => Some(Duration::from_secs(1)),
            LobbyKill | LobbyPause | Outage | RedisEmpty | LogCut => None,
            MatchStutter | MatchLag | MatchBusLag => None,
            PresenceStutter | PresenceLag | PresenceBusLag => None,
            _ => Some(Duration::from_secs(3)),
        }
    }

    /// The longest that a closed socket may take to be welcomed again.
    pub fn sockets_back_within(self) -> Option<Duration> {
        matches!(self, PresenceDrain | Rollout).then_some(Duration::from_secs(1))
    }

    /// Presence nodes close their sockets if Redis stays away, as it may on a busy machine.
    pub fn may_drop_sockets(self) -> bool {
        self.hits_players_node()
            || matches!(
                self,
                RedisRestart | RedisFailover | RedisQuickRestart | RedisPause | RedisEmpty
            )
    }

    /// Whether a player who comes back may find a presence node that is not there.
    pub fn hits_players_node(self) -> bool {
        matches!(
            self,
            PresenceDrain
                | PresenceKill
                | PresenceStall
                | PresencePause
                | PresenceCutOff
                | PresenceStutter
                | PresenceLag
                | PresenceBusLag
                | NoReturn
                | Rollout
                | Outage
        )
    }

    /// Whether it needs a presence node that no player is sent to.
    pub fn needs_spare(self) -> bool {
        matches!(self, SpareStutter | SpareLag | SpareBusLag | NoReturn)
    }

    pub fn loses_history(self) -> bool {
        matches!(self, RedisEmpty | LogCut)
    }

    /// The services whose first node reaches Redis through a proxy.
    pub fn proxied(self) -> &'static [&'static str] {
        match self {
            MatchCutOff | MatchLag | MatchBusLag => &["match"],
            SpareLag | SpareBusLag => &["spare"],
            PresenceCutOff | PresenceLag | PresenceBusLag | LastEventLost => &["presence"],
            SubscriptionDead => &["match", "presence"],
            LobbyKill | LobbyPause => &["lobby"],
            _ => &[],
        }
    }
}
