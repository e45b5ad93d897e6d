//! A date of the calendar, with no time zone.

use std::borrow::Cow;
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;

/// The number of days since 1 January 1970. It is written as `2026-12-25`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(pub u32);

impl Date {
    /// The dates that it is somewhere on Earth, at this time since 1970. Time zones run from 12 hours
    /// behind UTC to 14 hours ahead.
    pub fn current(now: Duration) -> RangeInclusive<Self> {
        let at = |seconds: u64| Self((seconds / DAY) as u32);
        at(now.as_secs().saturating_sub(12 * HOUR))..=at(now.as_secs() + 14 * HOUR)
    }

    /// Monday is 0. The year 1970 began on a Thursday.
    pub fn weekday(self) -> usize {
        (self.0 as usize + 3) % 7
    }
}

impl FromStr for Date {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let midnight = humantime::parse_rfc3339(&format!("{text}T00:00:00Z")).ok();
        let since = midnight.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        since
            .map(|since| Self((since.as_secs() / DAY) as u32))
            .ok_or("write a date from 1970 on, such as 2026-12-25")
    }
}

impl fmt::Display for Date {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let midnight = SystemTime::UNIX_EPOCH + Duration::from_secs(u64::from(self.0) * DAY);
        out.write_str(
            humantime::format_rfc3339(midnight).to_string().trim_end_matches("T00:00:00Z"),
        )
    }
}

impl Serialize for Date {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Cow::<str>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Date {
    fn schema_name() -> Cow<'static, str> {
        "CalendarDate".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_read_strictly_and_written_back() {
        for text in ["1970-01-01", "2024-02-29", "2026-12-25", "9999-12-31"] {
            assert_eq!(text.parse::<Date>().unwrap().to_string(), text);
        }
        for text in
            ["", "today", "2026-2-3", "2026-02-29", "2026-13-01", "1969-12-31", "2026-12-2é"]
        {
            assert!(text.parse::<Date>().is_err(), "{text}");
        }
        assert_eq!("2026-12-25".parse::<Date>().unwrap().weekday(), 4);
    }

    #[test]
    fn a_date_lasts_fifty_hours_on_earth() {
        let current = |seconds| Date::current(Duration::from_secs(10 * DAY + seconds));
        assert_eq!(current(10 * HOUR - 1), Date(9)..=Date(10));
        assert_eq!(current(10 * HOUR), Date(9)..=Date(11));
        assert_eq!(current(12 * HOUR), Date(10)..=Date(11));
    }
}
