//! Computes Redis Cluster hash slots, and maps each slot to its primary. A Redis that is not a
//! cluster is modelled as one primary that serves every slot.

use std::collections::HashSet;

use redis::Value;

use crate::address::Node;

const LAST_SLOT: u16 = 16_383;

/// The numbers below this, used as hash tags, are enough to reach every hash slot.
const TAGS: u32 = 110_000;

/// The hash slot of a key or a sharded channel.
pub fn hash_slot(name: &str) -> u16 {
    let tag = name.split_once('{').and_then(|(_, rest)| rest.split_once('}'));
    let hashed = tag.map(|(tag, _)| tag).filter(|tag| !tag.is_empty()).unwrap_or(name);
    crc16::State::<crc16::XMODEM>::calculate(hashed.as_bytes()) & LAST_SLOT
}

/// Which primary serves each hash slot. Some slots may have none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotMap {
    /// Ranges of slots, sorted and not overlapping.
    spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Span {
    first: u16,
    last: u16,
    primary: Node,
}

impl SlotMap {
    pub fn whole(primary: Node) -> Self {
        Self { spans: vec![Span { first: 0, last: LAST_SLOT, primary }] }
    }

    /// Parses the reply that the node `asked` gave to `CLUSTER SLOTS`. Returns `None` if the reply
    /// names no primary.
    pub fn parse(reply: &Value, asked: &Node) -> Option<Self> {
        let span = |value: &Value| {
            let [Value::Int(first), Value::Int(last), primary, ..] = value.as_sequence()? else {
                return None;
            };
            let [host, Value::Int(port), ..] = primary.as_sequence()? else { return None };
            let host = match host {
                Value::BulkString(host) => str::from_utf8(host).ok()?,
                _ => "",
            };
            let primary = announced(host, (*port).try_into().ok()?, asked)?;
            Some(Span { first: (*first).try_into().ok()?, last: (*last).try_into().ok()?, primary })
        };
        let mut spans: Vec<_> = reply.as_sequence()?.iter().filter_map(span).collect();
        spans.sort_by_key(|span| span.first);
        (!spans.is_empty()).then_some(Self { spans })
    }

    pub fn primary(&self, slot: u16) -> Option<&Node> {
        let span = self.spans.get(self.spans.partition_point(|span| span.last < slot))?;
        (span.first <= slot).then_some(&span.primary)
    }

    /// Iterates over the primaries. A primary that serves several ranges of slots appears once for
    /// each range.
    pub fn primaries(&self) -> impl Iterator<Item = &Node> {
        self.spans.iter().map(|span| &span.primary)
    }

    /// For each primary, a number that hashes to one of its slots. `None` if a slot has no primary.
    pub fn tag_for_each_primary(&self) -> Option<Vec<u32>> {
        let served: usize = self.spans.iter().map(|span| (span.first..=span.last).len()).sum();
        if served <= usize::from(LAST_SLOT) {
            return None;
        }
        let mut missing: HashSet<_> = self.primaries().collect();
        let count = missing.len();
        let is_first = |tag: &u32| {
            self.primary(hash_slot(&tag.to_string())).is_some_and(|node| missing.remove(node))
        };
        Some((0..TAGS).filter(is_first).take(count).collect())
    }

    /// A number that hashes to one of this primary's slots, if it has any.
    pub fn tag_for(&self, node: &Node) -> Option<u32> {
        self.primaries().find(|&primary| primary == node)?;
        (0..TAGS).find(|tag| self.primary(hash_slot(&tag.to_string())) == Some(node))
    }

    pub fn assign(&mut self, slot: u16, primary: Node) {
        let mut spans = vec![Span { first: slot, last: slot, primary }];
        for span in self.spans.drain(..) {
            if span.first < slot {
                spans.push(Span { last: span.last.min(slot - 1), ..span.clone() });
            }
            if span.last > slot {
                spans.push(Span { first: span.first.max(slot + 1), ..span });
            }
        }
        spans.sort_by_key(|span| span.first);
        self.spans = spans;
    }
}

/// Interprets a node address in a reply from the server `sender`. An empty host means the same
/// host as `sender`, and `?` means that the host is unknown.
pub fn announced(host: &str, port: u16, sender: &Node) -> Option<Node> {
    match host {
        "?" => None,
        "" => Some(Node { host: sender.host.clone(), port }),
        host => Some(Node { host: host.into(), port }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(port: u16) -> Node {
        Node { host: "db".into(), port }
    }

    #[test]
    fn names_hash_as_in_redis() {
        assert_eq!(hash_slot("123456789"), 0x31c3);
        assert_eq!(hash_slot("a:{123456789}:{b}"), 0x31c3);
        assert_ne!(hash_slot("a:{}:b"), hash_slot("a:{}:c"));
    }

    #[test]
    fn a_slot_moves_without_its_neighbours() {
        let mut map = SlotMap::whole(node(1));
        let moved = [0, 7, 8, LAST_SLOT];
        moved.iter().for_each(|slot| map.assign(*slot, node(2)));
        for slot in 0..=LAST_SLOT {
            assert_eq!(map.primary(slot), Some(&node(if moved.contains(&slot) { 2 } else { 1 })));
        }
    }

    #[test]
    fn each_primary_gets_one_tag_even_if_it_has_a_single_slot() {
        let reached: HashSet<_> = (0..TAGS).map(|tag| hash_slot(&tag.to_string())).collect();
        assert_eq!(reached.len(), usize::from(LAST_SLOT) + 1);

        let mut map = SlotMap::whole(node(1));
        map.assign(7, node(2));
        let tags = map.tag_for_each_primary().unwrap();
        let found: Vec<_> =
            tags.iter().map(|tag| map.primary(hash_slot(&tag.to_string()))).collect();
        assert_eq!(found, [Some(&node(1)), Some(&node(2))]);
    }

    #[test]
    fn a_map_may_have_holes_and_nameless_hosts() {
        let span = |first, last, host| {
            let primary = Value::Array(vec![host, Value::Int(2)]);
            Value::Array(vec![Value::Int(first), Value::Int(last), primary])
        };
        let unknown = Value::BulkString(b"?".into());
        let reply = Value::Array(vec![span(10, 19, Value::Nil), span(0, 9, unknown), Value::Nil]);
        let map = SlotMap::parse(&reply, &node(1)).unwrap();
        assert_eq!([9, 10, 20].map(|slot| map.primary(slot)), [None, Some(&node(2)), None]);
        assert_eq!(map.tag_for_each_primary(), None);
        assert_eq!(SlotMap::parse(&Value::Array(vec![]), &node(1)), None);
    }
}
