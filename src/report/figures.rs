//! Numbers and lists for people.

pub(crate) fn percent(share: impl Into<f64>) -> String {
    format!("{:.0}%", 100.0 * share.into())
}

/// With commas between thousands.
pub(super) fn count(number: impl TryInto<u64>) -> String {
    let number = number.try_into().unwrap_or_default();
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", count(thousands), number % 1000),
    }
}

/// To so many decimals, and never minus zero.
pub(super) fn rounded(value: f64, decimals: u8) -> String {
    let scale = 10_f64.powi(decimals.into());
    format!("{:.*}", decimals.into(), (value * scale).round() / scale + 0.0)
}

/// `noun` takes an s, unless there is one.
pub(super) fn counted(number: impl TryInto<u64>, noun: &str) -> String {
    let number = count(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// A few names, and how many more there are.
pub(super) fn some_of(names: &[String], most: usize) -> String {
    let (named, rest) = names.split_at(names.len().min(most));
    named.join(", ") + &if rest.is_empty() { String::new() } else { format!(" and {} more", count(rest.len())) }
}

/// At most about `most` of the values, evenly spaced, with the last among them.
pub(super) fn thin<T>(values: &[T], most: usize) -> impl Iterator<Item = &T> + Clone {
    let step = values.len().div_ceil(most).max(1);
    values.iter().skip(values.len().saturating_sub(1) % step).step_by(step)
}
