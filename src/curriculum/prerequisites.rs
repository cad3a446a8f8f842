//! Which skills come before which, from the column `requires`.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::{HashMap, HashSet};

use crate::types::{Annotation, Error, Invalid, Result, SkillsTable, shown};

const MOST_PAIRS: usize = 2_000_000;
/// What may stand between the names of one cell, in the order tried.
const SEPARATORS: [&str; 6] = ["~~", ";", "|", "\n", ",", " "];
const CYCLE_SHOWN: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct Prerequisites<S> {
    pub skills: Vec<S>,
    /// The length of the longest chain of them.
    pub depth: u32,
}

impl<S> Default for Prerequisites<S> {
    fn default() -> Self {
        Self { skills: Vec::new(), depth: 0 }
    }
}

/// Each skill that requires any, with those.
pub(super) struct SkillGraph<'a>(BTreeMap<&'a str, BTreeSet<&'a str>>);

impl<'a> SkillGraph<'a> {
    /// `skills` and `requires` are columns. A node of another column stands for the skills on its rows.
    pub fn read(table: &'a SkillsTable, skills: usize, requires: usize) -> Result<Self> {
        let rows = || (0..table.rows.len()).filter(|&row| !table.cell(row, skills).is_empty());
        let own: HashSet<&str> = rows().map(|row| table.cell(row, skills)).collect();
        let mut meanings: HashMap<&str, BTreeSet<&str>> = own.iter().map(|&skill| (skill, [skill].into())).collect();
        let mut by_item = HashMap::<&str, BTreeSet<&str>>::new();
        for column in (0..table.levels.len()).filter(|&column| Annotation::named(&table.levels[column]).is_none()) {
            for row in rows().filter(|&row| !own.contains(table.cell(row, column))) {
                meanings.entry(table.cell(row, column)).or_default().insert(table.cell(row, skills));
            }
        }
        rows().for_each(|row| _ = by_item.entry(&table.rows[row].item).or_default().insert(table.cell(row, skills)));

        let (mut graph, mut seen, mut pairs) = (BTreeMap::<_, BTreeSet<_>>::new(), HashSet::new(), 0);
        for row in rows().filter(|&row| !table.cell(row, requires).is_empty()) {
            let (skill, cell) = (table.cell(row, skills), table.cell(row, requires));
            // An item may practise a skill together with its prerequisite, and has one cell for both.
            let is_shared = by_item[&*table.rows[row].item].len() > 1;
            if !seen.insert((skill, cell, is_shared)) {
                continue;
            }
            for name in names_in(cell, |name| meanings.contains_key(name)).map_err(|name| unknown(skill, name))? {
                let is_meant = |&&other: &&&str| other != skill || (name == skill && !is_shared);
                for &required in meanings[name].iter().filter(is_meant) {
                    pairs += usize::from(graph.entry(skill).or_default().insert(required));
                }
                if pairs > MOST_PAIRS {
                    return Err(Invalid::SkillsTable.error(format!(
                        "`requires` gives over {MOST_PAIRS} pairs of skills; name only each skill's nearest prerequisites"
                    )));
                }
            }
        }
        Ok(Self(graph))
    }

    /// Refuses a cycle, and names it.
    pub fn without_cycles(self) -> Result<BTreeMap<&'a str, Prerequisites<&'a str>>> {
        let (mut depths, mut on_path) = (HashMap::<&str, u32>::new(), HashSet::new());
        let required = |skill: &str| self.0.get(skill).into_iter().flatten().copied();
        for &first in self.0.keys() {
            let mut path = vec![(first, required(first))];
            on_path.insert(first);
            while let Some((skill, rest)) = path.last_mut() {
                match rest.find(|next| !depths.contains_key(next)) {
                    Some(next) if on_path.insert(next) => path.push((next, required(next))),
                    Some(again) => return Err(cycle(path.iter().map(|(skill, _)| *skill), again)),
                    None => {
                        depths.insert(skill, required(skill).map(|before| depths[before] + 1).max().unwrap_or(0));
                        on_path.remove(skill);
                        path.pop();
                    }
                }
            }
        }
        let listed = |(skill, required): (_, BTreeSet<_>)| {
            (skill, Prerequisites { skills: required.into_iter().collect(), depth: depths[skill] })
        };
        Ok(self.0.into_iter().map(listed).collect())
    }
}

/// A name may hold a separator, so a cell is cut only where that gives known names. Else the first unknown one.
fn names_in(cell: &str, is_known: impl Fn(&str) -> bool + Copy) -> Result<Vec<&str>, &str> {
    if is_known(cell) {
        return Ok(vec![cell]);
    }
    let mut failure = None;
    for separator in SEPARATORS.into_iter().filter(|separator| cell.contains(separator)) {
        let parts = cell.split(separator).map(|part| part.trim_matches(|letter| " \r[]'\"".contains(letter)));
        let parts = parts
            .zip(cell.split(separator).map(str::trim))
            .map(|(bare, part)| if is_known(part) { part } else { bare });
        let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
        match parts.iter().find(|part| !is_known(part)) {
            None => return Ok(parts),
            Some(&unknown) => failure = failure.or((separator != " ").then_some(unknown)),
        }
    }
    match cell.trim_matches(|letter| "[]'\"".contains(letter)) {
        only if is_known(only) && !only.is_empty() => Ok(vec![only]),
        "" | "-" | "none" | "None" => Ok(Vec::new()),
        _ => Err(failure.unwrap_or(cell)),
    }
}

fn unknown(skill: &str, name: &str) -> Error {
    Invalid::SkillsTable.error(format!(
        "{} requires {}, which is no skill or node of the table; spell it as its own rows do, or leave the column out \
         with --column requires=",
        shown(skill),
        shown(name)
    ))
}

fn cycle<'a>(path: impl Iterator<Item = &'a str>, again: &'a str) -> Error {
    let mut ring: Vec<String> = path.skip_while(|&skill| skill != again).map(shown).collect();
    if ring.len() > CYCLE_SHOWN {
        ring.splice(CYCLE_SHOWN.., [format!("{} more", ring.len() - CYCLE_SHOWN)]);
    }
    Invalid::SkillsTable.error(format!(
        "`requires` has a cycle: {} requires {}; remove one of these prerequisites",
        ring.join(" requires "),
        shown(again)
    ))
}
