//! Finds the cheapest set of pairs among players who are numbered from 0.

use integer_blossom::max_weight_matching;

use crate::system::MAX_ROUNDS;

/// A large field is paired in groups of this many neighbours in the standings, because exact matching
/// takes cubic time. Each player of a Swiss may meet at least half of such a group, and by Dirac's
/// theorem all of the group can then be paired.
const GROUP: usize = 2 * (MAX_ROUNDS as usize + 2);

/// The size from which a field has more than one group.
pub const LARGE_FIELD: usize = 2 * GROUP;

/// What is wrong with a pair, most important first. Any saving in one part, summed over all pairs,
/// outweighs those in the parts after it.
pub type Cost = [u64; 4];

/// A part of a cost is capped at this many bits, and the bits up to `PART_BITS` hold its sum.
const VALUE_BITS: u32 = 20;
const PART_BITS: u32 = 28;

/// Two players' numbers, the lower first.
pub type Pair = [usize; 2];

/// Makes as many pairs as can be made, at the least total cost. `cost` is `None` for two players who
/// must not meet. The players must be in the order of the standings.
pub fn cheapest(players: usize, mut cost: impl FnMut(Pair) -> Option<Cost>) -> Vec<Pair> {
    let mut pairs = Vec::with_capacity(players / 2);
    let mut start = 0;
    while start < players {
        let size = if players - start < LARGE_FIELD { players - start } else { GROUP };
        let mut weights = vec![0; size * size];
        for [one, other] in all_pairs(size) {
            weights[one * size + other] = cost([start + one, start + other]).map_or(0, weight);
        }
        let mates = max_weight_matching(&weights, size).into_iter().enumerate();
        let found = mates.filter_map(|(one, mate)| Some([start + one, start + mate?]));
        pairs.extend(found.filter(|[one, other]| one < other));
        start += size;
    }
    pairs
}

pub fn all_pairs(players: usize) -> impl Iterator<Item = Pair> {
    (0..players).flat_map(move |one| (one + 1..players).map(move |other| [one, other]))
}

/// Turns a cost into a weight to maximise. One more pair outweighs any saving in cost.
pub fn weight(cost: Cost) -> i128 {
    let add = |total: i128, part: u64| (total << PART_BITS) - i128::from(part.min(1 << VALUE_BITS));
    cost.into_iter().fold(1, add)
}
