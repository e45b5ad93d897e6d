//! Removes comments and indentation from the client's files, so that they cost nothing to download.

/// Empties each line that holds only a comment, and trims the others. Line numbers are kept, so a
/// browser's stack trace still points to the right line of the source.
///
/// This needs no parser, because ESLint forbids strings that span lines in the client.
pub fn minify(source: &str) -> String {
    let mut output = String::with_capacity(source.len());
    let mut in_comment = false;
    for line in source.lines().map(str::trim) {
        let mut code = line;
        if in_comment || line.starts_with("/*") {
            let end = line.split_once("*/");
            in_comment = end.is_none();
            code = end.map_or("", |(_, rest)| rest.trim_start());
        }
        if !code.starts_with("//") {
            output.push_str(code);
        }
        output.push('\n');
    }
    output
}

#[cfg(test)]
mod tests {
    use super::minify;

    #[test]
    fn comments_go_and_code_stays_on_its_line() {
        for (source, expected) in [
            ("// a\n  f();\n", "\nf();\n"),
            ("/**\n * a\n */\nf();\n", "\n\n\nf();\n"),
            ("  /** @type {A} */ (a).f();\n", "(a).f();\n"),
            ("f(\"http://a/*\");\ng();\n", "f(\"http://a/*\");\ng();\n"),
            ("*,\n::before {\n", "*,\n::before {\n"),
        ] {
            assert_eq!(minify(source), expected);
        }
    }
}
