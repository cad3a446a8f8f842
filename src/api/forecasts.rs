//! Exam forecasts, for those who asked with a table.

use super::queries::Forecasted;
use crate::types::{Rounded, Table};

pub(crate) fn forecast_table(forecasts: &[Forecasted]) -> Table<'_> {
    Table::of(forecasts)
        .with("student", |row| &row.student)
        .with("expected", |row| Rounded(row.forecast.expected))
        .with("low", |row| Rounded(row.forecast.low))
        .with("high", |row| Rounded(row.forecast.high))
        .build()
}

pub(crate) fn warn_of_unknown_items(exam: &str, forecasts: &[Forecasted]) {
    if let Some(unknown @ 1..) = forecasts.first().map(|first| first.forecast.unknown_items) {
        log::warn!(
            "{exam}: {unknown} items are not known and have no known tag, so they are forecast from ability alone"
        );
    }
}
