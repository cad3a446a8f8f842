//! A list of which the first few entries are shown, and the rest folded away.

use askama::Template;

use super::links::Link;

const MAX_FOLDED: usize = 200;

/// What the folded entries are to a reader.
#[derive(Clone, Copy)]
pub(super) enum Fold {
    /// They can wait, and are left off paper.
    LessPressing,
    /// More of the same, which is printed too.
    More,
}

#[derive(Template)]
#[template(path = "short_list.html")]
pub(super) struct ShortList {
    id: &'static str,
    title: &'static str,
    if_empty: &'static str,
    fold: Fold,
    /// Each with what there is to say of it.
    shown: Vec<(Link, String)>,
    folded: Vec<(Link, String)>,
    /// How many more there are than those.
    unlisted: usize,
}

impl askama::filters::HtmlSafe for ShortList {}

impl ShortList {
    /// The entries come from the most pressing, each with whether it may be among the `most` that are shown.
    pub fn new(
        [id, title, if_empty]: [&'static str; 3],
        most: usize,
        fold: Fold,
        mut entries: impl Iterator<Item = (bool, Link, String)>,
    ) -> Self {
        let (mut shown, mut folded) = (Vec::new(), Vec::new());
        for (may_show, name, words) in entries.by_ref().take(most + MAX_FOLDED) {
            if may_show && shown.len() < most { &mut shown } else { &mut folded }.push((name, words));
        }
        Self { id, title, if_empty, fold, shown, folded, unlisted: entries.count() }
    }
}
