//! Removes comments and spaces from the client's files, so that they cost nothing to download. Line numbers
//! are kept, so a browser's stack trace still points to the right line of the source.
//!
//! This needs no parser, because ESLint forbids strings that span lines in the client.

/// A space next to one of these means nothing in JavaScript.
const PUNCTUATION: &str = ",;:=(){}[]&|?<>";

/// Minifies JavaScript.
pub fn minify_script(source: &str) -> String {
    minify(source).lines().map(|line| squeeze(line) + "\n").collect()
}

/// Takes the spaces and comments out of one line. From a template, a single quote or a slash on, the line is
/// left as it is, because only a parser can tell where those end.
fn squeeze(mut rest: &str) -> String {
    let (mut output, is_punctuation) = (String::new(), |symbol| PUNCTUATION.contains(symbol));
    while let Some(symbol) = rest.chars().next() {
        let comment_end = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/ "));
        let kept = match (symbol, comment_end) {
            (_, Some((_, after))) => {
                rest = after;
                continue;
            }
            (' ', _)
                if output.ends_with(is_punctuation) || rest[1..].starts_with(is_punctuation) =>
            {
                rest = &rest[1..];
                continue;
            }
            ('"', _) => rest[1..]
                .find(['"', '\\'])
                .filter(|&at| rest[at + 1..].starts_with('"'))
                .map_or(rest.len(), |at| at + 2),
            ('`' | '\'' | '/', _) => rest.len(),
            _ => symbol.len_utf8(),
        };
        output.push_str(&rest[..kept]);
        rest = &rest[kept..];
    }
    output
}

/// Empties each line of JavaScript or CSS that holds only a comment, and trims the others.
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
    use super::*;

    #[test]
    fn spaces_go_only_where_they_mean_nothing() {
        for (source, expected) in [
            (r#"const { a } = f("b , c", d - -1);"#, r#"const{a}=f("b , c",d - -1);"#),
            ("return /** @type {A} */ (a) ? b : `c , ${d}`;", "return (a)?b:`c , ${d}`;"),
            (r#"f("\" , ", / , /);"#, r#"f("\" , ", / , /);"#),
            ("a = / , /.test('é , ');", "a=/ , /.test('é , ');"),
        ] {
            assert_eq!(minify_script(source).trim_end(), expected);
        }
    }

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
