//! The skills, students and exam tables.

use std::{io::Read, path::Path};

use hashbrown::{HashMap, HashSet, hash_map::Entry};
use serde::de::DeserializeOwned;
use unicode_normalization::UnicodeNormalization;

use super::{
    delimited::Cells,
    files,
    header::{Header, has_key},
    reader::Reader,
    sheet,
    values::{self, check_text, is_missing},
};
use crate::{
    curriculum::check_table,
    types::{
        ExamItem, MAX_ID_BYTES, MAX_NAME_BYTES, MAX_SKILLS_PER_ITEM, Result, SkillsRow, SkillsTable, StudentsRow,
        StudentsTable, Tag, on_one_line, refusal, shown, tidy, unguard,
    },
};

/// Columns that describe an item to people, and are no levels.
const REMARKS: [&str; 10] =
    ["note", "notes", "remark", "remarks", "comment", "comments", "description", "title", "text", "url"];

impl Reader {
    /// Reads a skills table: `item`, a column for each level, and optionally `scaffold_of`.
    pub fn read_skills(&self, path: &Path) -> Result<SkillsTable> {
        let (name, file, size) = files::open(path)?;
        self.skills_from((&name, file, size))
    }

    /// As [`Self::read_skills`], for a file's content.
    pub fn parse_skills(&self, name: &str, bytes: &[u8]) -> Result<SkillsTable> {
        self.skills_from((name, bytes, bytes.len() as u64))
    }

    fn skills_from(&self, file: (&str, impl Read, u64)) -> Result<SkillsTable> {
        let (name, mut rows) = (file.0, Vec::new());
        let interpret = |header: &mut Header| {
            let columns = ItemColumns::new(header, &self.levels)?;
            let is_bare = columns.levels.is_empty() && columns.scaffold_of.is_none();
            if is_bare {
                Err("there is no column of skills beside `item`; add one for each level".into())
            } else {
                Ok(columns)
            }
        };
        let columns = sheet::read(self, file, interpret, |columns, cells| columns.read(cells, &mut rows))?;
        let table = SkillsTable { levels: columns.levels.into_iter().map(|(level, _)| level).collect(), rows };
        check_table(&table).map_err(|error| refusal(name, None, error))?;
        for remark in &columns.remarks {
            log::warn!(
                "{}: ignoring the column {}; to make it a level, name it in --levels",
                on_one_line(name),
                shown(remark)
            );
        }
        if let Some((one, other)) = near_twins(&table) {
            log::warn!(
                "{}: {} and {} count as two nodes; if they are one, spell them alike",
                on_one_line(name),
                shown(one),
                shown(other)
            );
        }
        Ok(table)
    }

    /// Reads an exam: a skills table whose levels are optional, with optional `points`.
    pub fn read_exam(&self, path: &Path) -> Result<Vec<ExamItem>> {
        let (name, file, size) = files::open(path)?;
        let (mut items, mut places) = (Vec::<ExamItem>::new(), HashMap::new());
        sheet::read(
            self,
            (&name, file, size),
            |header| ItemColumns::new(header, &self.levels),
            |columns, cells| {
                let points = optional_number("points", cells.optional(columns.points))?;
                if points.is_some_and(|points| points < 0.0) {
                    return Err("`points` is below 0; give what a right answer is worth".into());
                }
                let is_sum =
                    ["total", "totals", "grandtotal", "sum"].iter().any(|word| has_key(cells.get(columns.item), word));
                if is_sum && points.is_some() && cells.iter().filter(|cell| !cell.is_empty()).count() == 2 {
                    return Err(
                        "this row looks like the sum of the points; remove it, or give the item another name".into()
                    );
                }
                let mut rows = Vec::new();
                columns.read(cells, &mut rows)?;
                for row in rows {
                    let (place, known_points) = places.entry(row.item.clone()).or_insert_with(|| {
                        items.push(ExamItem { item: row.item, tags: Vec::new(), points: 1.0 });
                        (items.len() - 1, None)
                    });
                    if points.is_some_and(|points| *known_points.get_or_insert(points) != points) {
                        return Err("an earlier row gives this item other `points`; give it the same in each".into());
                    }
                    let item = &mut items[*place];
                    item.points = known_points.unwrap_or(1.0);
                    for ((level, _), node) in columns.levels.iter().zip(row.nodes).filter(|(_, node)| !node.is_empty())
                    {
                        let tag = Tag { level: level.clone(), node };
                        if !item.tags.contains(&tag) {
                            item.tags.push(tag);
                        }
                    }
                    if item.tags.len() > MAX_SKILLS_PER_ITEM * columns.levels.len() {
                        return Err(format!(
                            "the item has over {MAX_SKILLS_PER_ITEM} nodes of a level; tag it with fewer"
                        ));
                    }
                }
                Ok(())
            },
        )?;
        if items.is_empty() {
            Err(refusal(&name, None, "the exam has no items; add a row for each"))
        } else {
            Ok(items)
        }
    }

    /// Reads a students table: `student`, optionally `score`, and any attributes.
    pub fn read_students(&self, path: &Path) -> Result<StudentsTable> {
        let (name, file, size) = files::open(path)?;
        let (mut rows, mut places) = (Vec::<StudentsRow>::new(), HashMap::new());
        let interpret = |header: &mut Header| {
            let (student, score) = (header.required("student")?, header.field("score")?);
            header.check_mapped(&["score"])?;
            Ok((student, score, other_columns(header, student)?))
        };
        let (_, _, attributes) =
            sheet::read(self, (&name, file, size), interpret, |(student, score, attributes), cells| {
                let value = |(_, columns): &(String, Vec<usize>)| {
                    Some(cells.get(columns[0])).filter(|cell| !is_missing(cell)).map(|cell| tidy(cell).into_owned())
                };
                let row = StudentsRow {
                    student: name_in("student", cells.get(*student), MAX_ID_BYTES)?,
                    score: optional_number("score", cells.optional(*score))?,
                    values: attributes.iter().map(value).collect(),
                };
                match places.entry(row.student.clone()) {
                    Entry::Occupied(place) if rows.get(*place.get()) == Some(&row) => {}
                    Entry::Occupied(_) => {
                        return Err(format!("student {} has another row above; keep one", shown(&row.student)));
                    }
                    Entry::Vacant(place) => {
                        place.insert(rows.len());
                        rows.push(row);
                    }
                }
                Ok(())
            })?;
        Ok(StudentsTable { attributes: attributes.into_iter().map(|(name, _)| name).collect(), rows })
    }

    /// Reads any other small table into rows of a type whose fields are named as the `columns`, all of which the
    /// table must have. The [spreadsheet guard](crate::source::spreadsheet) is undone.
    pub fn read_rows<T: DeserializeOwned>(&self, path: &Path, columns: &[&str]) -> Result<Vec<T>> {
        let (name, file, size) = files::open(path)?;
        let (names, mut rows) = (csv::StringRecord::from(columns), Vec::new());
        let interpret = |header: &mut Header| {
            columns.iter().map(|column| header.required_column(column, "value")).collect::<Result<Vec<_>, _>>()
        };
        sheet::read(self, (&name, file, size), interpret, |places, cells| {
            let cells = places.iter().map(|&place| tidy(unguard(cells.get(place))).into_owned());
            rows.push(typed_row(&names, cells.collect())?);
            Ok(())
        })?;
        Ok(rows)
    }
}

/// Two nodes of one level that differ only in case, width or a last full stop, as when one was mistyped.
fn near_twins(table: &SkillsTable) -> Option<(&str, &str)> {
    let (mut seen, mut spellings) = (HashSet::new(), HashMap::new());
    let nodes = table.rows.iter().flat_map(|row| row.nodes.iter().map(String::as_str).enumerate());
    nodes.filter(|&node| seen.insert(node)).find_map(|(level, node)| {
        let plain: String = node.trim_end_matches('.').nfkc().flat_map(char::to_lowercase).collect();
        spellings.insert((level, plain), node).map(|other| (other, node))
    })
}

/// Only the row's type knows which cells are numbers, so a local spelling is mended where it fails as one.
fn typed_row<T: DeserializeOwned>(names: &csv::StringRecord, mut cells: Vec<String>) -> Result<T, String> {
    let error = match csv::StringRecord::from(&cells[..]).deserialize(Some(names)) {
        Ok(row) => return Ok(row),
        Err(error) => error,
    };
    let csv::ErrorKind::Deserialize { err: error, .. } = error.kind() else { return Err(error.to_string()) };
    let cause = on_one_line(&error.kind().to_string());
    let Some(column) = error.field().map(|column| column as usize) else {
        return Err(format!("{cause}; mend the row"));
    };
    match values::number(&cells[column]).filter(|_| cells[column].parse::<f64>().is_err()) {
        Some(number) => cells[column] = number.to_string(),
        None => return Err(format!("`{}` is {} ({cause}); mend it", &names[column], shown(&cells[column]))),
    }
    typed_row(names, cells)
}

/// The columns of a skills table or an exam.
struct ItemColumns {
    item: usize,
    scaffold_of: Option<usize>,
    points: Option<usize>,
    levels: Vec<(String, Vec<usize>)>,
    remarks: Vec<String>,
}

impl ItemColumns {
    fn new(header: &mut Header, wanted: &[String]) -> Result<Self, String> {
        // As in a log, a table without items has one for each skill.
        let item = match header.field("item")? {
            Some(item) => item,
            None => header.clone().field("skill")?.ok_or_else(|| header.missing("item"))?,
        };
        let (scaffold_of, points) = (header.field("scaffold_of")?, header.field("points")?);
        let is_remark = |name: &str| {
            REMARKS.iter().any(|remark| has_key(name, remark))
                && !wanted.iter().any(|level| level.eq_ignore_ascii_case(name))
        };
        let (remarks, levels) =
            other_columns(header, item)?.into_iter().partition::<Vec<_>, _>(|(name, _)| is_remark(name));
        Ok(Self { item, scaffold_of, points, levels, remarks: remarks.into_iter().map(|(name, _)| name).collect() })
    }

    /// Adds a row's entries: as many as its fullest cell has nodes.
    fn read(&self, cells: Cells, rows: &mut Vec<SkillsRow>) -> Result<(), String> {
        let item = name_in("item", cells.get(self.item), MAX_NAME_BYTES)?;
        let original = Some(cells.optional(self.scaffold_of)).filter(|cell| !is_missing(cell));
        let scaffold_of = original.map(|cell| name_in("scaffold_of", cell, MAX_NAME_BYTES)).transpose()?;
        let mut levels = Vec::with_capacity(self.levels.len());
        for (level, columns) in &self.levels {
            let nodes = columns.iter().flat_map(|&column| values::nodes(cells.get(column)));
            levels.push(nodes.map(|node| name_in(level, node, MAX_NAME_BYTES)).collect::<Result<Vec<_>, _>>()?);
        }
        let count = levels.iter().map(Vec::len).max().unwrap_or(0).max(1);
        if count > MAX_SKILLS_PER_ITEM {
            return Err(format!(
                "the item has {count} nodes of a level, over the limit of {MAX_SKILLS_PER_ITEM}; tag it with fewer"
            ));
        }
        let row = |index: usize| {
            let node = |nodes: &Vec<String>| nodes.get(index).or(nodes.last()).cloned().unwrap_or_default();
            SkillsRow { item: item.clone(), nodes: levels.iter().map(node).collect(), scaffold_of: scaffold_of.clone() }
        };
        for row in (0..count).map(row) {
            if rows.last() != Some(&row) {
                rows.push(row);
            }
        }
        Ok(())
    }
}

/// The columns not yet used, gathered by name. If even the `known` column's name has capitals, they are only the
/// header's style, and are dropped.
fn other_columns(header: &mut Header, known: usize) -> Result<Vec<(String, Vec<usize>)>, String> {
    let is_styled = header.names[known].starts_with(char::is_uppercase);
    let mut gathered: Vec<(String, Vec<usize>)> = Vec::new();
    for column in header.unused() {
        header.mark(column, "value");
        let name = unguard(&header.names[column]);
        check_text("a column's name", name, MAX_NAME_BYTES, true)?;
        match gathered.iter_mut().find(|(other, _)| other.eq_ignore_ascii_case(name)) {
            Some((_, columns)) => columns.push(column),
            None => gathered.push((if is_styled { name.to_ascii_lowercase() } else { name.to_owned() }, vec![column])),
        }
    }
    Ok(gathered)
}

fn name_in(field: &str, cell: &str, max_bytes: usize) -> Result<String, String> {
    if cell.is_empty() {
        return Err(format!("`{field}` is empty; fill it in, or remove the row"));
    }
    check_text(field, cell, max_bytes, false).map(|()| tidy(unguard(cell)).into_owned())
}

fn optional_number(field: &str, cell: &str) -> Result<Option<f64>, String> {
    let bad = || format!("`{field}` is {}; write a plain number such as 1234.5, or leave it empty", shown(cell));
    if is_missing(cell) { Ok(None) } else { values::number(cell).map(Some).ok_or_else(bad) }
}
