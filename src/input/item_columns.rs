//! The columns of a skills table or an exam: a column for each level, or a Q-matrix with one for each skill.

use std::collections::BTreeSet;

use super::{
    annotation_columns::AnnotationColumn,
    checks::{ColumnKind, Joiner, is_mark, is_total, kind_of, shared_level},
    delimited::Cells,
    header::Header,
    values::{self, check_text, is_missing},
};
use crate::{
    config::InputSettings,
    types::{
        Annotation, MAX_NAME_BYTES, MAX_SKILLS_PER_ITEM, SkillsRow, SkillsTable, Tag, on_one_line, shown, tidy, unguard,
    },
};

/// What a row stands for.
#[derive(Clone, Copy)]
enum RowKind {
    Item(usize),
    /// An item that has no name but its number, counted from this.
    Numbered(u64),
    /// A skill, in a Q-matrix whose columns are the items.
    Skill(usize),
}

pub(super) struct ItemColumns {
    rows: RowKind,
    scaffold_of: Option<usize>,
    pub points: Option<usize>,
    levels: Vec<(String, Vec<usize>)>,
    /// The columns of a Q-matrix.
    marks: Vec<(String, usize)>,
    annotations: Vec<AnnotationColumn>,
    /// The columns that are no levels, each with the reason.
    pub ignored: Vec<(String, &'static str)>,
}

impl ItemColumns {
    /// An exam is not `annotated`.
    pub fn new(header: &mut Header, wanted: &[String], annotated: bool) -> Result<Self, String> {
        let first_item = header.settings.first_item.map(RowKind::Numbered);
        let unnamed = "this Q-matrix names no items; add an `item` column, or number its rows with --first-item 1 or --first-item 0";
        let is_marks = |header: &Header, column| kind_of("", header.cells(column)) == ColumnKind::Marks;
        let is_digit = |name: &String| name == "0" || name == "1";
        if header.is_first_line && header.names.len() > 1 && header.names.iter().all(is_digit) {
            header.is_a_row = true;
            let marks = (0..header.names.len()).map(|column| ((column + 1).to_string(), column)).collect();
            let (scaffold_of, points, levels, annotations, ignored) = Default::default();
            return Ok(Self {
                rows: first_item.ok_or(unnamed)?,
                scaffold_of,
                points,
                levels,
                marks,
                annotations,
                ignored,
            });
        }
        let (item, skill) = (header.field("item")?, header.clone().field("skill")?);
        let is_matrix = header.names.len() > 2
            && !header.is_mapped("item")
            && header.names[1..].iter().all(|name| !name.is_empty() && !is_digit(name))
            && (1..header.names.len())
                .all(|column| is_marks(header, column) && header.cells(column).any(|cell| !cell.is_empty()));
        let rows = match (item, skill) {
            (Some(item), _) => RowKind::Item(item),
            (_, Some(0)) if is_matrix => RowKind::Skill(0),
            // As in a log, a table without items has one for each skill.
            (_, Some(skill)) => RowKind::Item(skill),
            _ if is_matrix && is_marks(header, 0) && !header.names[0].is_empty() => first_item.ok_or(unnamed)?,
            _ if is_matrix && !is_marks(header, 0) => RowKind::Item(0),
            _ => return Err(header.missing("item")),
        };
        let label = if let RowKind::Item(column) | RowKind::Skill(column) = rows { Some(column) } else { None };
        label.filter(|_| is_matrix).into_iter().for_each(|column| header.mark(column, "item"));
        let (scaffold_of, points) = (header.field("scaffold_of")?, header.field("points")?);
        let annotated = annotated && !matches!(rows, RowKind::Skill(_));
        let annotations = if annotated { AnnotationColumn::all_in(header, wanted) } else { Vec::new() };
        let mut columns =
            Self { rows, scaffold_of, points, levels: Vec::new(), marks: Vec::new(), annotations, ignored: Vec::new() };
        columns.sort_out(header, label, wanted).map(|()| columns)
    }

    /// Gives each of the other columns its use.
    fn sort_out(&mut self, header: &mut Header, label: Option<usize>, wanted: &[String]) -> Result<(), String> {
        let are_totals: Vec<bool> = label.iter().flat_map(|&column| header.cells(column)).map(is_total).collect();
        let is_wanted = |name: &str| wanted.iter().any(|level| level.eq_ignore_ascii_case(name));
        let mut kinds = Vec::new();
        for (name, columns) in other_columns(header, label.unwrap_or(0))? {
            let rows = header.cells(columns[0]).enumerate().filter(|(row, _)| are_totals.get(*row) != Some(&true));
            kinds.push((
                if is_wanted(&name) { ColumnKind::Level } else { kind_of(&name, rows.map(|(_, cell)| cell)) },
                name,
                columns,
            ));
        }
        let has_cells = |columns: &[usize], test: fn(&str) -> bool| header.cells(columns[0]).any(test);
        let is_filled = |columns: &[usize]| has_cells(columns, |cell| !is_missing(cell));
        let is_matrix =
            kinds.iter().filter(|(kind, _, columns)| *kind == ColumnKind::Marks && is_filled(columns)).count() > 1;
        let has_skills = kinds.iter().any(|(_, name, _)| name.eq_ignore_ascii_case(Tag::SKILL));
        for (kind, name, columns) in kinds {
            match kind {
                _ if Annotation::named(&name).is_some() && !is_wanted(&name) => {
                    self.ignored.push((name, "holds no values of that kind, or was left out"))
                }
                ColumnKind::Marks if is_matrix && !has_skills => {
                    self.marks
                        .extend(columns.iter().map(|&column| (unguard(&header.names[column]).to_owned(), column)));
                }
                ColumnKind::Marks
                    if is_matrix && is_filled(&columns)
                        || has_cells(&columns, |cell| cell.len() > 1 && values::word(cell).is_some()) =>
                {
                    self.ignored.push((name, "says yes or no"));
                }
                ColumnKind::Level | ColumnKind::Marks => {
                    let shared = self.levels.last().filter(|_| !is_wanted(&name)).and_then(|(level, known)| {
                        shared_level(level, &name, header.cells(known[0]).zip(header.cells(columns[0])))
                            .map(String::from)
                    });
                    match (shared, self.levels.last_mut()) {
                        (Some(level), Some(last)) => *last = (level, [&last.1[..], &columns].concat()),
                        _ => self.levels.push((name, columns)),
                    }
                }
                ColumnKind::Remark => self.ignored.push((name, "describes the items")),
                ColumnKind::Statistic => self.ignored.push((name, "measures the items")),
            }
        }
        Ok(())
    }

    pub fn level_names(&self) -> Vec<String> {
        let of_matrix = (!self.marks.is_empty()).then(|| Tag::SKILL.to_owned());
        self.levels.iter().map(|(level, _)| level.clone()).chain(of_matrix).collect()
    }

    pub fn is_bare(&self) -> bool {
        self.levels.is_empty() && self.marks.is_empty() && self.scaffold_of.is_none()
    }

    /// Adds the entries of the table's `nth` row: as many as its fullest cell has nodes.
    pub fn read(&self, cells: Cells, nth: u64, rows: &mut Vec<SkillsRow>) -> Result<(), String> {
        let name = match self.rows {
            RowKind::Item(column) | RowKind::Skill(column) => name_in("item", cells.get(column), MAX_NAME_BYTES)?,
            RowKind::Numbered(first) => first.saturating_add(nth).to_string(),
        };
        let mut others = cells.iter().filter(|cell| !cell.is_empty() && *cell != name).peekable();
        if is_total(&name) && others.peek().is_some() && others.all(|cell| values::number(cell).is_some()) {
            return Err("this row looks like the sum of the others; remove it, or give the item another name".into());
        }
        let mut marked = Vec::new();
        for (skill, column) in &self.marks {
            let cell = cells.get(*column);
            let unreadable = || {
                format!(
                    "`{}` is {} in a Q-matrix; write 1 or 0, or if it is a level, name it in --levels",
                    on_one_line(skill),
                    shown(cell)
                )
            };
            marked.extend(is_mark(cell).ok_or_else(unreadable)?.then(|| skill.clone()));
        }
        if let RowKind::Skill(_) = self.rows {
            rows.extend(marked.into_iter().map(|item| SkillsRow {
                item,
                nodes: vec![name.clone()],
                scaffold_of: None,
            }));
            return Ok(());
        }
        let original = Some(cells.optional(self.scaffold_of)).filter(|cell| !is_missing(cell));
        let scaffold_of = original.map(|cell| name_in("scaffold_of", cell, MAX_NAME_BYTES)).transpose()?;
        let mut levels = Vec::with_capacity(self.levels.len() + 1);
        for (level, columns) in &self.levels {
            let nodes = columns.iter().flat_map(|&column| values::nodes(cells.get(column)));
            levels.push(nodes.map(|node| name_in(level, node, MAX_NAME_BYTES)).collect::<Result<Vec<_>, _>>()?);
        }
        levels.extend((!self.marks.is_empty()).then_some(marked));
        for column in &self.annotations {
            levels.push(vec![column.read(cells)?]);
        }
        spread(SkillsRow { item: name, nodes: Vec::new(), scaffold_of }, &levels, rows)
    }

    /// The table, with cells that turn out to hold several nodes taken apart, and what was found of that.
    pub fn table(&self, rows: Vec<SkillsRow>, settings: &InputSettings) -> Result<(SkillsTable, Vec<String>), String> {
        let annotations = self.annotations.iter().map(|column| column.annotation.name().into());
        let mut table = SkillsTable { levels: self.level_names().into_iter().chain(annotations).collect(), rows };
        let (mut joiners, mut accounts) = (vec![None; table.levels.len()], Vec::new());
        for (place, (level, _)) in self.levels.iter().enumerate() {
            let cells: BTreeSet<&str> =
                table.rows.iter().map(|row| &*row.nodes[place]).filter(|cell| !cell.is_empty()).collect();
            joiners[place] = Joiner::of(level, &cells, settings)?;
            accounts.extend(joiners[place].as_ref().map(|joiner| joiner.account(level)));
        }
        if !accounts.is_empty() {
            for row in std::mem::take(&mut table.rows) {
                let split = |(cell, joiner): (&String, &Option<Joiner>)| match joiner {
                    Some(joiner) => joiner.split(cell).into_iter().map(str::to_owned).collect(),
                    None => vec![cell.clone()],
                };
                let levels: Vec<Vec<String>> = row.nodes.iter().zip(&joiners).map(split).collect();
                spread(row, &levels, &mut table.rows)?;
            }
        }
        Ok((table, accounts))
    }
}

/// Adds a row like `item` for each of the nodes of its fullest level.
fn spread(item: SkillsRow, levels: &[Vec<String>], rows: &mut Vec<SkillsRow>) -> Result<(), String> {
    let count = levels.iter().map(Vec::len).max().unwrap_or(0).max(1);
    if count > MAX_SKILLS_PER_ITEM {
        return Err(format!(
            "the item has {count} nodes of a level, over the limit of {MAX_SKILLS_PER_ITEM}; tag it with fewer"
        ));
    }
    for index in 0..count {
        let node = |nodes: &Vec<String>| nodes.get(index).or(nodes.last()).cloned().unwrap_or_default();
        let row = SkillsRow {
            nodes: levels.iter().map(node).collect(),
            item: item.item.clone(),
            scaffold_of: item.scaffold_of.clone(),
        };
        if rows.last() != Some(&row) {
            rows.push(row);
        }
    }
    Ok(())
}

/// The columns not yet used, gathered by name. If even the `known` column's name has capitals, they are only the
/// header's style, and are dropped.
pub(super) fn other_columns(header: &mut Header, known: usize) -> Result<Vec<(String, Vec<usize>)>, String> {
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

pub(super) fn name_in(field: &str, cell: &str, max_bytes: usize) -> Result<String, String> {
    if cell.is_empty() {
        return Err(format!("`{field}` is empty; fill it in, or remove the row"));
    }
    check_text(field, cell, max_bytes, false).map(|()| tidy(unguard(cell)).into_owned())
}
