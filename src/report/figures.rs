//! Numbers for people.

pub(crate) fn percent(share: impl Into<f64>) -> String {
    format!("{:.0}%", 100.0 * share.into())
}

/// With commas between thousands.
pub(super) fn count(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", count(thousands), number % 1000),
    }
}

/// At most about `most` of the values, evenly spaced, with the last among them.
pub(super) fn thin<T>(values: &[T], most: usize) -> impl Iterator<Item = &T> + Clone {
    let step = values.len().div_ceil(most).max(1);
    values.iter().skip(values.len().saturating_sub(1) % step).step_by(step)
}
