use std::time::Duration;

/// Long enough for any run, and short enough that adding it to a time can't overflow.
pub const LONGEST: Duration = Duration::from_secs(30 * 24 * 3600);

/// Parses a duration such as `200ms`.
pub fn time(text: &str) -> Result<Duration, String> {
    if text.split(|symbol: char| !symbol.is_alphabetic()).any(|unit| unit == "M") {
        return Err("M means months: write m for minutes".into());
    }
    let time = humantime::parse_duration(text.trim()).ok().filter(|&time| time <= LONGEST);
    time.ok_or_else(|| "write a number and a unit, such as 200ms or 30s, of at most 30 days".into())
}
