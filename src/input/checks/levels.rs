//! Which columns of a skills table or an exam are levels.

use std::collections::{HashMap, HashSet};

use crate::{
    input::{
        header::key,
        values::{is_missing, number, word},
    },
    types::{SkillsTable, Tag},
};

const LEVELS: [&str; 18] = [
    "skill",
    "kc",
    "strand",
    "standard",
    "unit",
    "topic",
    "concept",
    "tag",
    "section",
    "chapter",
    "module",
    "lesson",
    "objective",
    "domain",
    "part",
    "subject",
    "category",
    "course",
];
/// Columns that describe an item to people.
const REMARKS: [&str; 19] = [
    "note",
    "notes",
    "remark",
    "remarks",
    "comment",
    "comments",
    "description",
    "title",
    "text",
    "url",
    "stem",
    "prompt",
    "questiontext",
    "answer",
    "correctanswer",
    "bundleid",
    "explanationid",
    "deployedat",
    "createdat",
];
const STATISTICS: [&str; 26] = [
    "guess", "guessing", "slip", "irt", "weight", "rate", "percent", "pct", "mean", "avg", "average", "median", "sd",
    "count", "n", "second", "duration", "time", "score", "point", "mark", "accuracy", "p", "pvalue", "attempt",
    "response",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColumnKind {
    Level,
    /// Every cell says yes or no, as for a skill of a Q-matrix.
    Marks,
    Remark,
    Statistic,
}

/// What a column is, going by its name and its first cells.
pub(crate) fn kind_of<'a>(name: &str, cells: impl Iterator<Item = &'a str>) -> ColumnKind {
    let (name, cells): (_, Vec<&str>) = (name.to_lowercase(), cells.filter(|cell| !is_missing(cell)).collect());
    let has_word = |words: &[&str]| {
        name.split(|letter: char| !letter.is_alphabetic())
            .any(|word| words.contains(&word.strip_suffix('s').unwrap_or(word)))
    };
    // A slip of the pen or a spreadsheet's error does not make a column something else.
    let nearly_all = |test: fn(&&&str) -> bool| {
        cells.len() - cells.iter().filter(test).count() <= cells.len().div_ceil(20).min(cells.len() / 4)
    };
    let is_numeric = !cells.is_empty() && nearly_all(|cell| number(cell.trim_end_matches('%')).is_some());
    let is_measure = |cell: &&str| {
        cell.starts_with(['-', '.'])
            || cell.starts_with("0.")
            || cell.starts_with("0,")
            || cell.ends_with('%')
            || cell.split_once('.').is_some_and(|(_, decimals)| decimals.len() > 2)
    };
    // Nodes may be called x and y, but no matrix says yes both ways.
    let mixes_marks = ["x", "y"].iter().all(|mark| cells.iter().any(|cell| cell.eq_ignore_ascii_case(mark)));
    let distinct = cells.iter().collect::<HashSet<_>>().len();
    let are_all_different =
        distinct == cells.len() && (distinct >= 8 || cells.iter().any(|cell| cell.contains(['.', ','])));
    if is_total(&name) || ["difficult", "discriminat", "easiness"].iter().any(|part| name.contains(part)) {
        ColumnKind::Statistic
    } else if REMARKS.contains(&&*key(&name)) {
        ColumnKind::Remark
    } else if !LEVELS.contains(&name.trim_end_matches('s'))
        && !mixes_marks
        && nearly_all(|cell| is_mark(cell).is_some())
    {
        ColumnKind::Marks
    } else if is_numeric
        && (has_word(&STATISTICS) || !has_word(&LEVELS) && (are_all_different || cells.iter().any(is_measure)))
    {
        ColumnKind::Statistic
    } else {
        ColumnKind::Level
    }
}

/// The level of two columns such as `skill1` and `skill2`, if the second holds an item's further node, and is no other
/// level or model. `rows` are their first cells.
pub(crate) fn shared_level<'a, 'b>(
    first: &'a str,
    second: &str,
    rows: impl Iterator<Item = (&'b str, &'b str)>,
) -> Option<&'a str> {
    let is_numbering = |letter: char| !letter.is_alphabetic();
    let (level, rows): (_, Vec<_>) =
        (first.trim_end_matches(is_numbering), rows.filter(|(one, _)| !is_missing(one)).collect());
    let firsts: HashSet<&str> = rows.iter().map(|(one, _)| *one).collect();
    let is_further =
        |&(_, other): &(&str, &str)| is_missing(other) || (firsts.contains(other) && number(other).is_none());
    let is_alike = level == second.trim_end_matches(is_numbering) && LEVELS.contains(&&*level.to_lowercase());
    (is_alike && rows.iter().all(|(one, other)| one != other) && rows.iter().any(is_further)).then_some(level)
}

/// What a cell of a Q-matrix says, if it can be one.
pub(crate) fn is_mark(cell: &str) -> Option<bool> {
    match cell {
        "x" | "X" | "✓" | "✔" => Some(true),
        _ if is_missing(cell) || cell == "-" => Some(false),
        _ => {
            word(cell).or_else(|| number(cell).filter(|&value| value == 0.0 || value == 1.0).map(|value| value == 1.0))
        }
    }
}

/// Whether a row or column of this name adds up the others.
pub(crate) fn is_total(name: &str) -> bool {
    ["total", "totals", "grandtotal", "sum"].contains(&&*key(name))
}

/// The same among students, none of whom is called Mean, as an item or a skill may be.
pub(crate) fn is_summary(name: &str) -> bool {
    let words = ["average", "averages", "mean", "median", "overallaverage", "classaverage", "groupaverage"];
    is_total(name) || words.contains(&&*key(name))
}

/// Levels run in order of size, so those of one size that cut across each other are put in order of name, and the order
/// of the columns decides nothing. Returns two levels of about one size that do so.
pub(crate) fn order_rivals(table: &mut SkillsTable, levels: usize) -> Option<[String; 2]> {
    let (sizes, mut rivals) = (table.column_sizes(), None);
    for second in 1..levels {
        for first in 0..second {
            let mut pair = [first, second];
            pair.sort_by_key(|&level| (sizes[level].1, table.levels[level] == Tag::SKILL, &table.levels[level]));
            let [coarser, finer] = pair;
            if sizes[coarser].1 * 2 <= sizes[finer].1 || nests(table, finer, coarser) {
                continue;
            }
            rivals = Some(pair.map(|level| table.levels[level].clone()));
            if sizes[first].1 == sizes[second].1 && coarser == second {
                table.levels.swap(first, second);
                table.rows.iter_mut().for_each(|row| row.nodes.swap(first, second));
            }
        }
    }
    rivals
}

/// Whether most rows' node of one level says which node of the other they have.
fn nests(table: &SkillsTable, finer: usize, coarser: usize) -> bool {
    let mut counts = HashMap::<&str, HashMap<&str, usize>>::new();
    for row in table.rows.iter().filter(|row| !row.nodes[finer].is_empty() && !row.nodes[coarser].is_empty()) {
        *counts.entry(&row.nodes[finer]).or_default().entry(&row.nodes[coarser]).or_default() += 1;
    }
    let usual: usize = counts.values().filter_map(|parents| parents.values().max()).sum();
    usual * 4 >= counts.values().flat_map(HashMap::values).sum::<usize>() * 3
}
