//! The skills, students and exam tables.

use std::{collections::BTreeMap, path::Path};

use hashbrown::{HashMap, HashSet, hash_map::Entry};
use serde::de::DeserializeOwned;
use unicode_normalization::UnicodeNormalization;

use super::{
    checks::{is_summary, order_rivals},
    document::Document,
    header::Header,
    item_columns::{ItemColumns, name_in, other_columns},
    reader::Reader,
    sheet,
    stream::Input,
    values::{self, is_missing},
};
use crate::{
    curriculum::{check_annotations, check_table},
    types::{
        Class, ExamItem, MAX_ID_BYTES, MAX_NAME_BYTES, Result, SkillsTable, StudentsRow, StudentsTable, Tag,
        on_one_line, refusal, shown, tidy, unguard,
    },
};

impl Reader {
    /// Reads a skills table: `item`, a column for each level, and optionally `scaffold_of`, `requires`,
    /// `difficulty`, `guess` and `confidence`.
    pub fn read_skills(&self, path: &Path) -> Result<SkillsTable> {
        self.skills_in(&path.into())
    }

    /// As [`Self::read_skills`], for a file's content.
    pub fn parse_skills(&self, name: &str, bytes: &[u8]) -> Result<SkillsTable> {
        self.skills_from(Input::open(self, name, bytes, bytes.len() as u64)?)
    }

    pub(crate) fn skills_in(&self, document: &Document) -> Result<SkillsTable> {
        document.read(self, |input| self.skills_from(input))
    }

    fn skills_from(&self, file: Input) -> Result<SkillsTable> {
        let (name, mut rows, mut numbers) = (file.name, Vec::new(), 0..);
        let interpret = |header: &mut Header| {
            let columns = ItemColumns::new(header, &self.levels, true)?;
            match (columns.is_bare(), columns.ignored.first()) {
                (false, _) => Ok(columns),
                (_, None) => Err("there is no column of skills beside `item`; add one for each level".into()),
                (_, Some((column, reason))) => Err(format!(
                    "there is no column of skills beside `item`, since {} {reason}; add one, or name it in --levels",
                    shown(column)
                )),
            }
        };
        let columns = sheet::read(self, file, interpret, |columns, cells| {
            columns.read(cells, numbers.next().unwrap_or(0), &mut rows)
        })?;
        let (mut table, accounts) =
            columns.table(rows, &self.settings).map_err(|reason| refusal(name, None, reason))?;
        check_table(&table)
            .and_then(|()| check_annotations(&table, &self.levels))
            .map_err(|error| refusal(name, None, error))?;
        accounts.iter().for_each(|account| log::info!("{}: {account}", on_one_line(name)));
        for (column, reason) in &columns.ignored {
            log::warn!(
                "{}: ignoring the column {}, which {reason}; to make it a level, name it in --levels",
                on_one_line(name),
                shown(column)
            );
        }
        let runs = |level: &String| {
            self.levels.is_empty() || self.levels.iter().any(|wanted| wanted.eq_ignore_ascii_case(level))
        };
        let levels = columns.level_names().len();
        if let Some(mut rivals) =
            order_rivals(&mut table, levels).filter(|rivals| !self.expects_rivals && rivals.iter().all(runs))
        {
            rivals.sort_by_key(|level| self.levels.iter().position(|wanted| wanted.eq_ignore_ascii_case(level)));
            log::warn!(
                "{}: the levels {} and {} do not nest, and the last is taken as the finer; if they are rival models, \
                 `compare` runs each by itself, as does naming it in --levels",
                on_one_line(name),
                shown(&rivals[0]),
                shown(&rivals[1])
            );
        }
        if let Some((one, other)) = near_twins(&table, levels) {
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
        self.exam_in(&path.into())
    }

    pub(crate) fn exam_in(&self, document: &Document) -> Result<Vec<ExamItem>> {
        let (mut rows, mut numbers, mut worth) = (Vec::new(), 0.., HashMap::new());
        let interpret = |header: &mut Header| ItemColumns::new(header, &self.levels, false);
        let columns = sheet::read_document(self, document, interpret, |columns, cells| {
            let points = optional_number("points", cells.optional(columns.points))?;
            if points.is_some_and(|points| points < 0.0) {
                return Err("`points` is below 0; give what a right answer is worth".into());
            }
            columns.read(cells, numbers.next().unwrap_or(0), &mut rows)?;
            match points.zip(rows.last()) {
                Some((points, row)) if *worth.entry(row.item.clone()).or_insert(points) != points => {
                    Err("an earlier row gives this item other `points`; give it the same in each".into())
                }
                _ => Ok(()),
            }
        })?;
        let (table, _) =
            columns.table(rows, &self.settings).map_err(|reason| refusal(&document.name(), None, reason))?;
        check_table(&table).map_err(|error| refusal(&document.name(), None, error))?;
        let (mut items, mut places) = (Vec::<ExamItem>::new(), HashMap::new());
        for row in table.rows {
            let place = *places.entry(row.item.clone()).or_insert_with(|| {
                items.push(ExamItem {
                    points: worth.get(&row.item).copied().unwrap_or(1.0),
                    item: row.item,
                    tags: Vec::new(),
                });
                items.len() - 1
            });
            for (level, node) in table.levels.iter().zip(row.nodes).filter(|(_, node)| !node.is_empty()) {
                let tag = Tag { level: level.clone(), node };
                if !items[place].tags.contains(&tag) {
                    items[place].tags.push(tag);
                }
            }
        }
        if items.is_empty() {
            Err(refusal(&document.name(), None, "the exam has no items; add a row for each"))
        } else {
            Ok(items)
        }
    }

    /// Reads a students table: `student`, optionally `score`, and any attributes.
    pub fn read_students(&self, path: &Path) -> Result<StudentsTable> {
        self.students_in(&path.into())
    }

    pub(crate) fn students_in(&self, document: &Document) -> Result<StudentsTable> {
        let (mut rows, mut places) = (Vec::<StudentsRow>::new(), HashMap::new());
        let interpret = |header: &mut Header| {
            let (student, score) = (header.required("student")?, header.field("score")?);
            header.check_mapped(&["score"])?;
            Ok((student, score, other_columns(header, student)?))
        };
        let (_, _, attributes) =
            sheet::read_document(self, document, interpret, |(student, score, attributes), cells| {
                let value = |(_, columns): &(String, Vec<usize>)| {
                    Some(cells.get(columns[0])).filter(|cell| !is_missing(cell)).map(|cell| tidy(cell).into_owned())
                };
                let row = StudentsRow {
                    student: name_in("student", cells.get(*student), MAX_ID_BYTES)?,
                    score: optional_number("score", cells.optional(*score))?,
                    values: attributes.iter().map(value).collect(),
                };
                if is_summary(&row.student) && cells.iter().any(|cell| values::number(cell).is_some()) {
                    return Err("this row looks like the sum or the mean of the others; remove it".into());
                }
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

    /// Reads the classes of a students table, each with its students, from the column `class`. A student who is in
    /// several has several rows, or joins them with `;`.
    pub fn read_classes(&self, path: &Path) -> Result<Vec<Class>> {
        let (document, mut classes) = (&Document::from(path), BTreeMap::<String, Vec<String>>::new());
        let interpret = |header: &mut Header| Ok([header.required("student")?, header.required("class")?]);
        sheet::read_document(self, document, interpret, |&[student, class], cells| {
            for class in values::nodes(cells.get(class))
                .flat_map(|cell| cell.split(';'))
                .map(str::trim)
                .filter(|class| !class.is_empty())
            {
                let student = name_in("student", cells.get(student), MAX_ID_BYTES)?;
                classes.entry(name_in("class", class, MAX_ID_BYTES)?).or_default().push(student);
            }
            Ok(())
        })?;
        if classes.is_empty() {
            return Err(refusal(&document.name(), None, "no student has a class; fill in the column `class`"));
        }
        Ok(classes.into_iter().map(|(name, students)| Class { name, students }).collect())
    }

    /// Each item's right answer, if the settings name a table of them.
    pub(super) fn answer_key(&self) -> Result<Option<&HashMap<String, String>>, String> {
        if self.shard.is_some() && self.settings.answer_key.is_some() {
            return Err("a replica reads no answer key, which may differ on another machine; send `correct_answer` with each response".into());
        }
        let read = |path: &Path| {
            let (mut answers, document) = (HashMap::new(), &Document::from(path));
            let interpret = |header: &mut Header| Ok([header.required("item")?, header.required("correct_answer")?]);
            sheet::read_document(self, document, interpret, |&[item, answer], cells| {
                answers.insert(name_in("item", cells.get(item), MAX_NAME_BYTES)?, cells.get(answer).to_owned());
                Ok(())
            })?;
            Result::<_>::Ok(answers)
        };
        let key =
            |path| self.answers.get_or_init(|| read(path).map_err(|error| format!("the answer key fails: {error}")));
        self.settings.answer_key.as_deref().map(|path| key(path).as_ref().map_err(Clone::clone)).transpose()
    }

    /// Reads any other small table into rows of a type whose fields are named as the `columns`, all of which the
    /// table must have. The [spreadsheet guard](crate::source::spreadsheet) is undone.
    pub fn read_rows<T: DeserializeOwned>(&self, path: &Path, columns: &[&str]) -> Result<Vec<T>> {
        self.rows_in(&path.into(), columns)
    }

    pub(crate) fn rows_in<T: DeserializeOwned>(&self, document: &Document, columns: &[&str]) -> Result<Vec<T>> {
        let (names, mut rows) = (csv::StringRecord::from(columns), Vec::new());
        let interpret = |header: &mut Header| {
            columns.iter().map(|column| header.required_column(column, "value")).collect::<Result<Vec<_>, _>>()
        };
        sheet::read_document(self, document, interpret, |places, cells| {
            let cells = places.iter().map(|&place| tidy(unguard(cells.get(place))).into_owned());
            rows.push(typed_row(&names, cells.collect())?);
            Ok(())
        })?;
        Ok(rows)
    }
}

/// Two nodes of one level that differ only in case, width or a last full stop, as when one was mistyped.
fn near_twins(table: &SkillsTable, levels: usize) -> Option<(&str, &str)> {
    let (mut seen, mut spellings) = (HashSet::new(), HashMap::new());
    let nodes = table.rows.iter().flat_map(|row| row.nodes[..levels].iter().map(String::as_str).enumerate());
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

fn optional_number(field: &str, cell: &str) -> Result<Option<f64>, String> {
    let bad = || format!("`{field}` is {}; write a plain number such as 1234.5, or leave it empty", shown(cell));
    if is_missing(cell) { Ok(None) } else { values::number(cell).map(Some).ok_or_else(bad) }
}
