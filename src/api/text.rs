//! Results as text for people. Users' text cannot steer a terminal.

use comfy_table::{CellAlignment, Table, presets};

use crate::types::on_one_line;

/// A blank line and a table, with columns of numbers set to the right.
pub(crate) fn table<Row: AsRef<[String]>>(header: &[&str], rows: impl IntoIterator<Item = Row>) -> String {
    let (mut table, mut is_numeric) = (Table::new(), vec![true; header.len()]);
    table.load_style(presets::NOTHING).set_header(header.iter().map(|name| on_one_line(name)));
    for row in rows {
        for (is_numeric, cell) in is_numeric.iter_mut().zip(row.as_ref()) {
            *is_numeric &= cell.trim_end_matches('%').parse::<f64>().is_ok() || matches!(cell.as_str(), "" | "-");
        }
        table.add_row(row.as_ref().iter().map(|cell| on_one_line(cell)));
    }
    for (column, is_numeric) in table.column_iter_mut().zip(is_numeric) {
        column.set_padding((2, 0));
        column.set_cell_alignment(if is_numeric { CellAlignment::Right } else { CellAlignment::Left });
    }
    format!("\n{}\n", table.trim_fmt())
}

/// A figure to so many decimals, or a dash.
pub(crate) fn figure(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".into(), |value| format!("{value:.decimals$}"))
}

/// A figure with the half width of its interval, if it has one.
pub(crate) fn with_margin(figure: String, interval: Option<[f64; 2]>) -> String {
    figure + &interval.map(|[low, high]| format!(" ± {:.4}", (high - low) / 2.0)).unwrap_or_default()
}
