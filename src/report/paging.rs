//! One page of a long list.

use std::ops::Range;

use askama::Template;

use super::{
    figures::count,
    links::{Address, Link},
};

#[derive(Default, Template)]
#[template(path = "paging.html")]
pub(super) struct Paging {
    pub range: Range<usize>,
    /// Empty if the whole list is shown.
    note: String,
    links: Vec<Link>,
}

impl askama::filters::HtmlSafe for Paging {}

impl Paging {
    /// `here` leads to the list's first page. A page past the end is the last.
    pub fn new(total: usize, size: usize, page: Option<usize>, here: &Address) -> Self {
        let last = total.div_ceil(size).max(1);
        let page = page.unwrap_or(1).clamp(1, last);
        let range = (page - 1) * size..total.min(page * size);
        let [from, to, of] = [range.start + 1, range.end, total].map(count);
        let note = if last > 1 { format!("Page {page}: {from} to {to} of {of}.") } else { String::new() };
        let neighbours = [(page - 1, "Previous page"), (page + 1, "Next page")].into_iter();
        let links = neighbours
            .filter(|(page, _)| (1..=last).contains(page))
            .filter_map(|(page, text)| here.with("page", &page.to_string()).offer(text));
        Self { range, note, links: links.collect() }
    }
}
