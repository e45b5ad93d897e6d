//! Derives the page's accent colours from the one that the operator gives.

use std::str::FromStr;

/// The least contrast of text that WCAG's level AA allows.
const READABLE: f64 = 4.5;

/// For the light and the dark theme of `ui/page.css`: a card's colour, the background on which an accent is
/// hardest to read, and the colour towards which it is moved until it can be.
const THEMES: [[Accent; 3]; 2] = [
    [Accent([0xff, 0xfd, 0xf8]), Accent([0xdd, 0xd4, 0xbf]), BLACK],
    [Accent([0x1c, 0x1f, 0x2d]), Accent([0x34, 0x3a, 0x52]), Accent([0xff; 3])],
];
const BLACK: Accent = Accent([0; 3]);

/// A colour in sRGB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accent([u8; 3]);

impl FromStr for Accent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text
            .trim()
            .trim_start_matches('#')
            .chars()
            .map(|digit| Some(digit.to_digit(16)? as u8));
        match digits.collect::<Option<Vec<_>>>().as_deref() {
            Some(&[red, green, blue]) => Ok(Self([red, green, blue].map(|digit| digit * 0x11))),
            Some(six @ [_, _, _, _, _, _]) => {
                Ok(Self([0, 2, 4].map(|at| six[at] * 16 + six[at + 1])))
            }
            _ => Err("write a colour in hexadecimal, such as '#c2185b' or c2185b"),
        }
    }
}

impl Accent {
    /// The CSS declarations that replace the page's own.
    pub fn declarations(self) -> String {
        let [light, dark] = THEMES.map(|[card, hardest, target]| {
            let accent = self.readable_on(hardest, target);
            [
                accent,
                accent,
                accent.mix(BLACK, 0.35),
                card.mix(accent, 0.11),
                card.mix(accent, 0.06),
            ]
        });
        let names = ["accent", "guessing", "accent-edge", "accent-tint", "accent-wash"];
        let declare = |at: usize| {
            format!(
                "--{}:var(--light,{}) var(--dark,{});",
                names[at],
                light[at].hex(),
                dark[at].hex()
            )
        };
        (0..names.len()).map(declare).collect()
    }

    fn readable_on(self, background: Self, target: Self) -> Self {
        let mut steps = (0..=50).map(|step| self.mix(target, f64::from(step) / 50.0));
        steps.find(|colour| colour.contrast(background) >= READABLE).unwrap_or(target)
    }

    fn mix(self, other: Self, share: f64) -> Self {
        Self([0, 1, 2].map(|at| {
            (f64::from(self.0[at]) * (1.0 - share) + f64::from(other.0[at]) * share).round() as u8
        }))
    }

    /// The contrast ratio, as WCAG 2 defines it.
    fn contrast(self, other: Self) -> f64 {
        let linear = |value: u8| match f64::from(value) / 255.0 {
            low @ ..=0.04045 => low / 12.92,
            high => ((high + 0.055) / 1.055).powf(2.4),
        };
        let [one, other] = [self, other].map(|colour| {
            let [red, green, blue] = colour.0.map(linear);
            0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05
        });
        one.max(other) / one.min(other)
    }

    fn hex(self) -> String {
        let [red, green, blue] = self.0;
        format!("#{red:02x}{green:02x}{blue:02x}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colour_is_read_however_it_is_written_and_changed_only_where_it_could_not_be_read() {
        for text in ["#aa1155", "AA1155", " #A15\n"] {
            assert!(
                text.parse::<Accent>()
                    .unwrap()
                    .declarations()
                    .starts_with("--accent:var(--light,#aa1155)")
            );
        }
        assert!(
            ["red", "#12345", "#12345g", ""].iter().all(|text| text.parse::<Accent>().is_err())
        );
        assert!((BLACK.contrast(Accent([0xff; 3])) - 21.0).abs() < 0.001);
        let yellow = Accent([0xff, 0xee, 0]);
        let [light, dark] = THEMES.map(|[_, hardest, target]| yellow.readable_on(hardest, target));
        assert!(dark == yellow && (4.5..5.0).contains(&light.contrast(THEMES[0][1])), "{light:?}");
    }
}
