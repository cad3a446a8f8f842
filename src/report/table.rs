//! A table in a card. A wide one folds into a list on a narrow screen.

use askama::Template;

use super::{links::Link, paging::Paging};
use crate::study::TextTable;

#[derive(Default, Template)]
#[template(path = "table.html")]
pub(super) struct Table {
    pub title: String,
    pub caption: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Link>>,
    /// Rows and columns to stress.
    pub marked: Vec<[usize; 2]>,
    pub paging: Paging,
    pub more: Option<Link>,
}

impl askama::filters::HtmlSafe for Table {}

impl Table {
    pub fn new<const N: usize>(
        title: &str,
        caption: impl Into<String>,
        columns: [&str; N],
        rows: impl IntoIterator<Item = [Link; N]>,
    ) -> Self {
        let (columns, rows) = (columns.map(Into::into).into(), rows.into_iter().map(Into::into).collect());
        Self { title: title.into(), caption: caption.into(), columns, rows, ..Self::default() }
    }

    /// Each column's class in the style sheet. The first names the row, and the others are figures or words.
    fn alignments(&self) -> Vec<&'static str> {
        let is_figure =
            |cell: &Link| cell.href.is_none() && cell.text.chars().filter(|c| c.is_alphabetic()).count() < 2;
        let of_figures = |column: usize| column > 0 && self.rows.iter().all(|row| is_figure(&row[column]));
        (0..self.columns.len()).map(|column| if of_figures(column) { "figure" } else { "words" }).collect()
    }
}

impl From<TextTable> for Table {
    fn from(TextTable { title, caption, columns, rows, marked }: TextTable) -> Self {
        let rows = rows.into_iter().map(|row| row.into_iter().map(Into::into).collect()).collect();
        Self { title, caption, columns, rows, marked, ..Self::default() }
    }
}
