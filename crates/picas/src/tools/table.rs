//! Prints the tools' output, as lines and aligned tables.

use std::io::Write;

/// Prints a line. Unlike `println!`, it does not panic if the reader has closed the pipe, as `head`
/// does.
pub fn print_line(text: impl AsRef<str>) {
    let _ = writeln!(std::io::stdout(), "{}", text.as_ref());
}

/// Prints rows in aligned columns. Cells may hold text from the store, so control characters are
/// replaced to keep escape sequences from reaching the terminal.
pub fn print<const N: usize>(rows: &[[String; N]]) {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or_default());
    for row in rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| {
            let cell = cell.replace(char::is_control, "\u{FFFD}");
            let padding = " ".repeat(width - cell.chars().count());
            format!("{cell}{padding}  ")
        });
        print_line(cells.collect::<String>().trim_end());
    }
}
