//! The table of items.

use hashbrown::HashSet;

use crate::{
    engine::read::students::StateReader,
    evaluation::ItemAnalysis,
    model::skills,
    store::scan_counted,
    types::{Id, ItemId, Result, Rounded, Table, TableWriter},
};

#[derive(Clone, Copy, Default)]
struct Counts {
    students: u64,
    responses: u64,
    right: u64,
}

struct ItemRow<'a> {
    item: &'a str,
    skills: String,
    counts: Counts,
    /// None from its reset until its next answer.
    analysis: Option<ItemAnalysis>,
}

pub(super) fn items(reader: &StateReader, out: &mut dyn TableWriter) -> Result<()> {
    let state = reader.core.state.read();
    let (journal, end) = (state.journal.clone(), state.position);
    let (curriculum, scorecard) = (state.catalog.curriculum.clone(), state.metadata.scorecard.clone());
    let items: Vec<ItemId> = state.catalog.tasks.iter().map(|task| task.item).collect();
    drop(state);
    // The running sums know no students, and keep what has been voided or erased.
    let (mut counts, mut pairs) = (vec![Counts::default(); curriculum.item_count()], HashSet::new());
    scan_counted(&journal, end, |student, answer| {
        let (item, counts) = (items[answer.task], &mut counts[items[answer.task]]);
        counts.students += u64::from(pairs.insert((student, item)));
        counts.responses += 1;
        counts.right += u64::from(answer.correct());
        Ok(())
    })?;
    let analyses = scorecard.item_analyses(&curriculum);
    let row = |item: ItemId| ItemRow {
        item: curriculum.item_name(item),
        skills: curriculum.skill_names(skills(curriculum.item_nodes(item))),
        counts: counts[item],
        analysis: analyses[item],
    };
    let mut rows: Vec<ItemRow> =
        ItemId::all(counts.len()).filter(|&item| counts[item].responses > 0).map(row).collect();
    rows.sort_unstable_by_key(|row| row.item);
    let table = Table::of(&rows)
        .with("item", |row| row.item)
        .with("skills", |row| &row.skills)
        .with("students", |row| row.counts.students)
        .with("responses", |row| row.counts.responses)
        .with("right", |row| row.counts.right)
        .with("difficulty", |row| Some(Rounded(row.analysis?.difficulty)))
        .with("difficulty_se", |row| Some(Rounded(row.analysis?.difficulty_se)))
        .with("discrimination", |row| Some(Rounded(row.analysis?.discrimination)))
        .with("discrimination_se", |row| Some(Rounded(row.analysis?.discrimination_se)))
        .with("correlation", |row| row.analysis?.correlation.map(Rounded))
        .with("key_evidence", |row| Some(Rounded(row.analysis?.key_evidence)));
    table.build().write_to(out)
}
