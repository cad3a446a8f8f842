//! Users' text, made safe to show.

/// Escapes whatever could end a line or steer a terminal, in a way that JSON strings accept too.
pub(crate) fn on_one_line(text: &str) -> String {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().fold(String::with_capacity(text.len() + 1), |mut line, c| {
        if is_unsafe(c) {
            line += &format!("\\u{:04x}", u32::from(c));
        } else {
            line.push(c);
        }
        line
    })
}

/// A value in quotes, cut short if it is long.
pub(crate) fn shown(text: &str) -> String {
    let end = text.floor_char_boundary(80);
    format!("{:?}{}", &text[..end], if end < text.len() { "..." } else { "" })
}
