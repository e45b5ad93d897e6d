//! Text for a terminal.

use std::io::Write;

/// Unlike `println!`, it does not mind a reader that has gone, such as `head`.
pub fn say(text: impl AsRef<str>) {
    let _ = writeln!(std::io::stdout(), "{}", text.as_ref());
}

/// Prints rows in columns. Cells may come from a store, so none can steer the terminal.
pub fn print<const N: usize>(rows: &[[String; N]]) {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or_default());
    for row in rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| {
            let cell = cell.replace(char::is_control, "\u{FFFD}");
            let padding = " ".repeat(width - cell.chars().count());
            format!("{cell}{padding}  ")
        });
        say(cells.collect::<String>().trim_end());
    }
}
