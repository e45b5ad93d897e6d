//! Sets of time intervals. An instant is a number of milliseconds since the history began.

use std::ops::{BitAnd, BitOr, Range, Sub};

use rangemap::RangeSet;

/// An instant or a duration, in milliseconds.
pub type Ms = i64;

/// A span that covers everything recorded. Its ends are far enough from the limits of `i64` that
/// arithmetic on them can't overflow.
pub const ALWAYS: Range<Ms> = Ms::MIN / 4..Ms::MAX / 4;

/// A set of instants, stored as disjoint ranges. `|`, `&` and `-` are union, intersection and
/// difference.
#[derive(Clone, Debug, Default)]
pub struct Spans(RangeSet<Ms>);

impl Spans {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Range<Ms>> {
        self.0.iter().cloned()
    }

    pub fn total(&self) -> Ms {
        self.iter().map(|span| span.end - span.start).sum()
    }

    pub fn overlaps(&self, span: Range<Ms>) -> bool {
        !span.is_empty() && self.0.overlaps(&span)
    }

    pub fn within(&self, span: Range<Ms>) -> Self {
        self & &Self::from(span)
    }

    /// Moves each start earlier and each end later. Negative amounts shrink the spans.
    pub fn widened(&self, before: Ms, after: Ms) -> Self {
        self.iter().map(|span| span.start - before..span.end + after).collect()
    }

    /// The instant by which the spans add up to `amount`, if they ever do.
    pub fn reaches(&self, mut amount: Ms) -> Option<Ms> {
        self.iter().find_map(|span| {
            amount -= span.end - span.start;
            (amount <= 0).then_some(span.end + amount)
        })
    }

    /// Returns the set without its earliest `amount` milliseconds.
    pub fn skip(&self, amount: Ms) -> Self {
        self.reaches(amount).map(|from| self.within(from..ALWAYS.end)).unwrap_or_default()
    }
}

impl From<Range<Ms>> for Spans {
    fn from(span: Range<Ms>) -> Self {
        Self::from_iter([span])
    }
}

impl FromIterator<Range<Ms>> for Spans {
    fn from_iter<I: IntoIterator<Item = Range<Ms>>>(spans: I) -> Self {
        Self(spans.into_iter().filter(|span| !span.is_empty()).collect())
    }
}

impl BitOr for &Spans {
    type Output = Spans;
    fn bitor(self, other: Self) -> Spans {
        self.iter().chain(other.iter()).collect()
    }
}

impl BitAnd for &Spans {
    type Output = Spans;
    fn bitand(self, other: Self) -> Spans {
        self.0.intersection(&other.0).collect()
    }
}

impl Sub for &Spans {
    type Output = Spans;
    fn sub(self, other: Self) -> Spans {
        let mut rest = self.clone();
        other.iter().for_each(|span| rest.0.remove(span));
        rest
    }
}
