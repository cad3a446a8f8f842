//! How a column joins several nodes in a cell. A name may hold a comma or a space too, so the parts must show that they
//! are nodes.

use std::collections::BTreeSet;

use crate::{
    config::InputSettings,
    input::values::is_missing,
    types::{on_one_line, shown},
};

/// Those that people join lists with, and those that are as often part of a name.
const USUAL: [&str; 3] = [";", "|", ","];
const UNUSUAL: [&str; 5] = [" ", "_", "+", "/", "\n"];

#[derive(Clone)]
pub(crate) enum Joiner {
    Text(String),
    /// As JSON, Python, R or PostgreSQL write a list.
    Brackets,
}

impl Joiner {
    /// What joins the nodes of a level that has these different cells, if anything does.
    pub fn of(level: &str, cells: &BTreeSet<&str>, settings: &InputSettings) -> Result<Option<Self>, String> {
        if let Some(text) = &settings.tag_separator {
            return Ok((!text.is_empty()).then(|| Self::Text(text.clone())));
        }
        if !cells.is_empty() && cells.iter().all(|cell| within_brackets(cell).is_some()) {
            return Ok(Some(Self::Brackets));
        }
        for text in USUAL.into_iter().chain(UNUSUAL) {
            match joins(text, cells, level.ends_with('s')) {
                Ok(false) => {}
                Ok(true) => return Ok(Some(Self::Text(text.into()))),
                Err(cell) => {
                    return Err(format!(
                        "`{}` has cells such as {}, which may be one name or several; say which with --tag-separator '' or \
                         --tag-separator '{text}'",
                        on_one_line(level),
                        shown(cell)
                    ));
                }
            }
        }
        Ok(None)
    }

    pub fn split<'a>(&self, cell: &'a str) -> Vec<&'a str> {
        let parts: Vec<&str> = match (self, within_brackets(cell)) {
            (Self::Text(text), _) => cell.split(text).collect(),
            (Self::Brackets, None) => vec![cell],
            (Self::Brackets, Some(list)) => elements(list),
        };
        // EdNet writes -1 for no tag.
        parts.into_iter().map(str::trim).filter(|part| !is_missing(part) && *part != "-1").collect()
    }

    pub fn account(&self, level: &str) -> String {
        match self {
            Self::Text(text) => format!("nodes of {} are joined by {}", on_one_line(level), shown(text)),
            Self::Brackets => format!("nodes of {} are in lists", on_one_line(level)),
        }
    }
}

/// The error is a cell that reads both ways.
fn joins<'a>(text: &str, cells: &BTreeSet<&'a str>, is_plural: bool) -> Result<bool, &'a str> {
    let parts = |cell: &'a str| cell.trim_end_matches(text).split(text).map(str::trim).collect::<Vec<_>>();
    let joined: Vec<(&str, Vec<&str>)> =
        cells.iter().filter(|cell| cell.contains(text)).map(|&cell| (cell, parts(cell))).collect();
    let is_name = |part: &&str| {
        part.starts_with(char::is_alphanumeric)
            && part.matches(['(', '[', '{']).count() == part.matches([')', ']', '}']).count()
    };
    let lists: Vec<_> = joined.iter().filter(|(_, parts)| parts.iter().all(is_name)).collect();
    if lists.len() * 2 <= joined.len() {
        return Ok(false);
    }
    // "Area, circles" and "Area, squares" share a part too, but always in one place.
    let firsts: BTreeSet<&str> = lists.iter().map(|(_, parts)| parts[0]).collect();
    let others: BTreeSet<&str> = lists.iter().flat_map(|(_, parts)| &parts[1..]).copied().collect();
    let is_node =
        |part: &&str| cells.contains(part) || (USUAL.contains(&text) && firsts.contains(part) && others.contains(part));
    let share = |test: &dyn Fn(&str, &[&str]) -> bool| {
        lists.iter().filter(|(cell, parts)| test(cell, parts)).count() as f64 / joined.len() as f64
    };
    let of_nodes = share(&|_, parts| parts.iter().all(is_node));
    let of_numbers = share(&|_, parts| parts.iter().all(|part| part.parse::<u64>().is_ok()));
    if !USUAL.contains(&text) {
        return Ok(of_nodes >= 0.9 || (text == " " && of_numbers == 1.0) || text == "\n" && of_nodes > 0.0);
    }
    let is_unspaced = share(&|cell, _| !cell.contains(&format!("{text} "))) == 1.0;
    let is_brief = share(&|_, parts| parts.iter().all(|part| part.split(' ').count() <= 4)) >= 0.5;
    let with_a_node = share(&|_, parts| parts.iter().any(is_node));
    if of_nodes >= 0.5
        || of_numbers == 1.0
        || is_unspaced
        || (is_brief && is_plural)
        || (text != "," && with_a_node >= 0.5)
    {
        Ok(true)
    } else if of_nodes > 0.0 || with_a_node >= 0.5 || (text == ";" && is_brief) {
        Err(lists[0].0)
    } else {
        Ok(false)
    }
}

fn within_brackets(cell: &str) -> Option<&str> {
    [("[", ']'), ("{", '}'), ("c(", ')'), ("(", ')')]
        .iter()
        .find_map(|(open, close)| cell.strip_prefix(open)?.strip_suffix(*close))
}

fn elements(list: &str) -> Vec<&str> {
    let separator = if list.contains(',') || list.contains(char::is_alphabetic) { ',' } else { ' ' };
    let (mut elements, mut rest) = (Vec::new(), list.trim_start());
    while let Some(first) = rest.chars().next() {
        let quoted = matches!(first, '"' | '\'').then(|| rest[1..].split_once(first)).flatten();
        let (element, after) = quoted.or(rest.split_once(separator)).unwrap_or((rest, ""));
        elements.push(element);
        rest = after.trim_start_matches([',', ' ']);
    }
    elements
}
