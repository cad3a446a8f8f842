//! What was rejected, skipped or untagged, and why.

use std::cmp::Reverse;

use super::{
    context::Context,
    figures::{count, counted},
    links::Link,
    table::Table,
};
use crate::{
    engine::RejectGroup,
    types::{Id, ItemId, Omitted, Outcome, Result},
};

const LISTED: usize = 20;
const UNTAGGED_LISTED: usize = 10;

/// With the numbers of rows, and of whole files.
pub(super) fn rejects(context: &Context, source: &str) -> Result<(Option<Table>, u64, usize)> {
    context.engine.read_rejects(|groups| {
        let is_file = |group: &&RejectGroup| group.first.row.is_empty();
        let row = |group: &RejectGroup| -> [Link; 4] {
            let RejectGroup { first, rows } = group;
            let rows = if is_file(&group) { "the whole file".into() } else { count(*rows) };
            let line = if first.line > 0 { first.line.to_string() } else { "–".into() };
            [first.file.clone(), rows, line, first.reason.clone()].map(Into::into)
        };
        let mut caption = "Each kind of fault, with its first row. The state's rejected.jsonl has every row; delete it once they are mended.".to_owned();
        if groups.len() > LISTED {
            caption += &format!(" These are the latest {LISTED} of {}.", count(groups.len()));
        }
        let columns = ["file", "rows", "first line", "why"];
        let table = Table::new(&format!("Rejected from the {source}"), caption, columns, groups.iter().rev().take(LISTED).map(row));
        let rows = groups.iter().filter(|group| !is_file(group)).map(|group| group.rows).sum();
        ((!groups.is_empty()).then_some(table), rows, groups.iter().filter(is_file).count())
    })
}

pub(super) fn omitted(omitted: &[Omitted]) -> Option<Table> {
    let row = |one: &Omitted| -> [Link; 4] {
        let outcome = if one.outcome == Outcome::Skipped { "Skipped" } else { "Refused" };
        [outcome.into(), count(one.responses), one.last.date_and_time(), one.reason.clone()].map(Into::into)
    };
    let caption = "A skipped response is of a kind that does not count. A refused one was sent live, and its sender was told why.";
    (!omitted.is_empty()).then(|| {
        Table::new("Skipped or refused", caption, ["outcome", "responses", "last", "why"], omitted.iter().map(row))
    })
}

pub(super) fn untagged(context: &Context) -> Table {
    context.engine.with_population(|curriculum, scorecard| {
        let untagged = ItemId::all(curriculum.item_count()).filter(|&item| curriculum.item_nodes(item).len() == 1);
        let items = untagged.map(|item| (Reverse(scorecard.item(item).responses), item.index()));
        let mut items: Vec<_> = items.filter(|(responses, _)| responses.0 > 0).collect();
        items.sort_unstable();
        let caption = format!(
            "The skills table does not list {}, and the responses named no skill, so they count toward ability alone. \
             The most answered come first.",
            counted(items.len(), "item")
        );
        let row = |&(Reverse(responses), item): &(Reverse<u32>, usize)| {
            [context.address.to("item", curriculum.item_name(ItemId::at(item))), count(responses).into()]
        };
        Table::new("Untagged items", caption, ["item", "responses"], items.iter().take(UNTAGGED_LISTED).map(row))
    })
}
