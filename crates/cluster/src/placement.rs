//! Which shard an id belongs to, and which node owns a shard.
//!
//! Stored keys depend on these functions, and so does agreement between nodes of different
//! releases. Their results must therefore never change.

use crate::NodeId;
use picas_store::Shard;

pub fn shard_of(id: &str, shards: u16) -> Shard {
    Shard((hash(id) % u64::from(shards.max(1))) as u16)
}

/// Chooses the node for a key by rendezvous hashing. When a node joins or leaves, only the keys
/// that it gains or loses change owner.
pub fn choose(key: u64, nodes: impl IntoIterator<Item = NodeId>) -> Option<NodeId> {
    nodes.into_iter().max_by_key(|node| (mix(node.number() ^ mix(key)), node.number()))
}

/// Hashes with FNV-1a and then mixes the result, because the low bits of FNV-1a alone are poorly
/// distributed.
pub fn hash(text: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    mix(text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

/// The finaliser of SplitMix64.
fn mix(value: u64) -> u64 {
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Role;

    fn owners(count: u64) -> Vec<NodeId> {
        let nodes = || (0..count).map(|n| NodeId::new(Role::Match, mix(n + 1)));
        (0..1024).map(|shard| choose(shard, nodes()).unwrap()).collect()
    }

    #[test]
    fn the_functions_are_pinned() {
        assert_eq!(shard_of("AAAAAAAAAAAAAAAAAAAAAA", 1024), Shard(886));
        assert_eq!(shard_of("picasPicas0123456789xy", 1024), Shard(600));
        let nodes = (1..=5).map(|n| NodeId::new(Role::Match, n));
        let chosen = [0, 1, 2, 3].map(|key| choose(key, nodes.clone()).unwrap().number());
        assert_eq!(chosen, [2, 2, 2, 4]);
    }

    #[test]
    fn shards_spread_evenly_and_a_join_moves_only_the_newcomers_share() {
        for count in 1..8 {
            let (before, after) = (owners(count), owners(count + 1));
            let newcomer = NodeId::new(Role::Match, mix(count + 1));
            let moved: Vec<_> = before.iter().zip(&after).filter(|(old, new)| old != new).collect();
            assert!(moved.iter().all(|(_, new)| **new == newcomer));
            let share = moved.len() as f64 * (count + 1) as f64 / 1024.0;
            assert!((0.75..1.25).contains(&share), "{count} nodes: {share}");
        }
    }
}
