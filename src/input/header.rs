//! The table of column names, and finding a header below any title rows.

use super::{
    delimited::{Dialect, Record, Splitter, first_line},
    stream::too_long,
    values,
};
use crate::{
    config::InputSettings,
    types::{on_one_line, shown, tidy},
};

/// Each field with the names that it goes by, best first. Case, spaces and punctuation do not count.
const NAMES: [(&str, &[&str]); 9] = [
    ("student", &["student_id", "user_id", "anon_student_id", "learner_id", "learner", "user", "username", "uid"]),
    (
        "item",
        &[
            "item_id",
            "problem_id",
            "question_id",
            "exercise_id",
            "content_id",
            "problem",
            "question",
            "exercise",
            "problem_name",
        ],
    ),
    ("correct", &["is_correct", "answered_correctly", "correctness", "outcome", "success", "result", "score"]),
    ("time", &["timestamp", "datetime", "answered_at", "submitted_at", "created_at", "start_time", "ts"]),
    ("id", &["response_id", "event_id", "transaction_id", "log_id"]),
    ("attempt", &["attempt_number", "attempt_no"]),
    ("hinted", &["hint_used", "used_hint"]),
    ("skill", &["skill_id", "skill_name", "skills", "kc", "kc_id", "knowledge_component"]),
    ("score", &["exam_score", "test_score"]),
];

/// A header is looked for in this many first lines.
const SEARCHED_LINES: u64 = 100;
const MAX_COLUMNS: usize = 4096;

/// A column's name as it is compared.
fn key(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `name` has this key. Most do not, and that shows in a letter or two.
pub(super) fn has_key(name: &str, known: &str) -> bool {
    let letters = name.bytes().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase());
    if name.is_ascii() { letters.eq(known.bytes()) } else { key(&tidy(name)) == known }
}

/// The names of a table's columns or a record's keys, and what each is used for.
#[derive(Clone)]
pub(super) struct Header<'a> {
    pub names: Vec<String>,
    /// Whether any name was written with spaces around it.
    pub padded: bool,
    keys: Vec<String>,
    roles: Vec<Option<&'static str>>,
    settings: &'a InputSettings,
}

impl<'a> Header<'a> {
    pub fn new<'n>(names: impl Iterator<Item = &'n str>, settings: &'a InputSettings) -> Self {
        let names: Vec<String> = names.map(|name| tidy(name).into_owned()).collect();
        let keys = names.iter().map(|name| key(name)).collect();
        Self { roles: vec![None; names.len()], names, padded: false, keys, settings }
    }

    pub fn has(&self, name: &str) -> bool {
        self.keys.iter().any(|known| has_key(name, known))
    }

    /// Every column of this name, now used as `role`.
    pub fn all(&mut self, name: &str, role: &'static str) -> Vec<usize> {
        let alike = |column: &usize| has_key(name, &self.keys[*column]) && !self.keys[*column].is_empty();
        let mut columns: Vec<usize> = (0..self.names.len()).filter(alike).collect();
        let same = |column: &usize| self.names[*column].eq_ignore_ascii_case(name);
        if (0..self.names.len()).any(|column| same(&column)) {
            columns = (0..self.names.len()).filter(same).collect();
        }
        columns.iter().for_each(|&column| self.mark(column, role));
        columns
    }

    /// The one column of this name, if there is one.
    pub fn column(&mut self, name: &str, role: &'static str) -> Result<Option<usize>, String> {
        let columns = self.all(name, role);
        self.single(&columns)
    }

    pub fn required_column(&mut self, name: &str, role: &'static str) -> Result<usize, String> {
        self.column(name, role)?.ok_or_else(|| format!("there is no `{name}` column among {}; add one", self.listing()))
    }

    /// The columns of a field: those that the settings map to it, or else those with its best usual name.
    pub fn field_columns(&mut self, field: &'static str) -> Vec<usize> {
        let mapped = self.mapped(field);
        if mapped == Some("") {
            return Vec::new();
        }
        if let Some(name) = mapped.filter(|name| self.has(name) || self.names.iter().any(|known| known == name)) {
            return self.all(name, field);
        }
        let usual = NAMES.iter().filter(|(known, _)| *known == field).flat_map(|(_, names)| names.iter().copied());
        let is_free = |name: &&str| !self.settings.columns.values().any(|taken| key(taken) == key(name));
        let found = std::iter::once(field).chain(usual).filter(|name| self.has(name)).find(is_free);
        found.map_or_else(Vec::new, |name| self.all(name, field))
    }

    pub fn field(&mut self, field: &'static str) -> Result<Option<usize>, String> {
        let columns = self.field_columns(field);
        self.single(&columns)
    }

    pub fn required(&mut self, field: &'static str) -> Result<usize, String> {
        self.field(field)?.ok_or_else(|| self.missing(field))
    }

    /// Refuses a mapping of one of these fields that found no column, which is likely a slip of the pen.
    pub fn check_mapped(&self, fields: &[&str]) -> Result<(), String> {
        let is_lost = |field: &&&str| {
            self.mapped(field).is_some_and(|name| !name.is_empty() && !self.has(name))
                && !self.roles.contains(&Some(**field))
        };
        fields.iter().find(is_lost).map_or(Ok(()), |field| Err(self.missing(field)))
    }

    pub fn missing(&self, field: &str) -> String {
        let (name, found) = (on_one_line(self.mapped(field).unwrap_or(field)), self.listing());
        if self.names.iter().any(|name| name.contains(['\0', '\u{fffd}'])) {
            return format!("there is no `{name}` among {found}, which {}", values::UNDECODABLE);
        }
        format!("there is no `{name}` among {found}; add it, or say which holds it with --column {field}=NAME")
    }

    pub fn is_mapped(&self, field: &str) -> bool {
        self.mapped(field).is_some()
    }

    pub fn mark(&mut self, column: usize, role: &'static str) {
        self.roles[column].get_or_insert(role);
    }

    pub fn is_used(&self, column: usize) -> bool {
        self.roles[column].is_some()
    }

    /// The columns that have a name and no use yet.
    pub fn unused(&self) -> Vec<usize> {
        let is_named = |name: &str| !name.is_empty() && !name.starts_with("Unnamed: ");
        (0..self.names.len()).filter(|&column| !self.is_used(column) && is_named(&self.names[column])).collect()
    }

    /// How many cells a row needs to reach every column in use.
    pub fn reach(&self) -> usize {
        self.roles.iter().rposition(Option::is_some).map_or(0, |last| last + 1)
    }

    /// The columns used, each with its role, and those ignored.
    pub fn account(&self) -> String {
        let mut roles: Vec<(&str, Vec<String>)> = Vec::new();
        for (name, role) in
            self.names.iter().zip(&self.roles).filter_map(|(name, role)| Some((on_one_line(name), (*role)?)))
        {
            match roles.iter_mut().find(|(known, _)| *known == role) {
                Some((_, names)) if names.contains(&name) => {}
                Some((_, names)) => names.push(name),
                None => roles.push((role, vec![name])),
            }
        }
        let use_of = |(role, names): &(&str, Vec<String>)| match &names[..] {
            [name] if has_key(role, &key(name)) => (*role).to_owned(),
            _ => format!("{} as {role}", some_of(names, " + ", 4)),
        };
        let used: Vec<String> = roles.iter().map(use_of).collect();
        let ignored: Vec<String> = self.unused().iter().map(|&column| on_one_line(&self.names[column])).collect();
        let ignoring =
            if ignored.is_empty() { String::new() } else { format!("; ignoring {}", some_of(&ignored, ", ", 6)) };
        format!("using {}{ignoring}", used.join(", "))
    }

    fn mapped(&self, field: &str) -> Option<&'a str> {
        self.settings
            .columns
            .iter()
            .rfind(|(known, _)| known.eq_ignore_ascii_case(field))
            .map(|(_, name)| name.as_str())
    }

    fn single(&self, columns: &[usize]) -> Result<Option<usize>, String> {
        match columns {
            [first, _, ..] => Err(format!("{} is there twice; remove or rename one", shown(&self.names[*first]))),
            _ => Ok(columns.first().copied()),
        }
    }

    fn listing(&self) -> String {
        some_of(&self.names.iter().map(|name| shown(name)).collect::<Vec<_>>(), ", ", 20)
    }
}

fn some_of(names: &[String], separator: &str, most: usize) -> String {
    match names.len() {
        0 => "no names".into(),
        all if all <= most => names.join(separator),
        all => format!("{}{separator}{} more", names[..most].join(separator), all - most),
    }
}

/// Where a table begins, and the checks that every row of it must pass.
#[derive(Clone)]
pub(super) struct TableShape {
    pub dialect: Dialect,
    pub names: Vec<String>,
    /// The header's last line.
    pub header_line: u64,
    /// How many cells a row must have.
    pub reach: usize,
}

impl TableShape {
    /// Finds the first line that `interpret` takes as a header. Failing that, the error is that of the likeliest line.
    pub fn find<'a, T>(
        head: &str,
        settings: &'a InputSettings,
        interpret: impl Fn(&mut Header<'a>) -> Result<T, String>,
    ) -> Result<(Self, Header<'a>, T), (u64, String)> {
        let mut closest = ((0, 0), 1, "there is no header; begin with a line that names the columns".to_owned());
        let mut rest = head;
        for line in 1..=SEARCHED_LINES {
            let Some((text, length)) = first_line(rest, true) else { break };
            for dialect in dialects(text) {
                let mut splitter = Splitter::new(dialect, settings.max_line_bytes);
                let Some(record) = splitter.first(rest, true) else { continue };
                if record.cells.len() > MAX_COLUMNS {
                    return Err((
                        line,
                        format!("the line is over the limit of {MAX_COLUMNS} columns; remove unused ones"),
                    ));
                }
                let mut header = Header::new(record.cells.iter(), settings);
                header.padded =
                    (0..record.cells.len()).any(|column| record.cells.get(column) != record.cells.exact(column));
                match interpret(&mut header) {
                    Ok(meaning) => {
                        let dialect = Dialect { width: Some(header.names.len()), ..dialect };
                        let (names, reach) = (header.names.clone(), header.reach());
                        return Ok((
                            Self { dialect, names, header_line: line + record.lines - 1, reach },
                            header,
                            meaning,
                        ));
                    }
                    Err(reason) => {
                        let known = NAMES.iter().filter(|(field, _)| !header.field_columns(field).is_empty()).count();
                        let likeness = (known, header.keys.iter().filter(|key| !key.is_empty()).count().min(2));
                        let is_data = header.names.iter().any(|name| name.parse::<f64>().is_ok());
                        if likeness > closest.0 && (!is_data || closest.0 == (0, 0)) {
                            closest = (likeness, line, reason);
                        }
                    }
                }
            }
            rest = &rest[length..];
        }
        Err((closest.1, closest.2))
    }

    /// Refuses a row whose cells cannot be matched to the columns.
    #[inline]
    pub fn check(&self, record: &Record, settings: &InputSettings) -> Result<(), String> {
        if record.cells.len() == self.names.len() && record.text.len() <= settings.max_line_bytes {
            return Ok(());
        }
        self.check_odd(record, settings)
    }

    fn check_odd(&self, record: &Record, settings: &InputSettings) -> Result<(), String> {
        let (cells, width) = (record.cells.len(), self.names.len());
        if record.text.len() > settings.max_line_bytes {
            Err(too_long(settings))
        } else if record.unclosed {
            Err("a quote opens here and does not close; close it, and double any quote inside the cell".into())
        } else if cells < self.reach {
            Err(format!("the row has {cells} of the header's {width} cells; add the missing ones, empty if need be"))
        } else if record.cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            Err(format!(
                "the row has {cells} cells and the header {width}; put quotes around a cell that holds the separator"
            ))
        } else {
            Ok(())
        }
    }

    /// Whether a row is blank, or is the header again, as in files that were joined end to end.
    pub fn is_filler(&self, record: &Record) -> bool {
        let repeats_header = || record.cells.iter().eq(self.names.iter().map(String::as_str));
        !record.unclosed && (record.cells.iter().all(str::is_empty) || repeats_header())
    }

    pub fn separator_name(&self) -> &'static str {
        SEPARATORS.iter().find(|(byte, _)| *byte == self.dialect.separator).map_or("", |(_, name)| name)
    }
}

const SEPARATORS: [(u8, &str); 4] = [(b',', "comma"), (b'\t', "tab"), (b';', "semicolon"), (b'|', "bar")];

/// The dialects that a header line may be in, its commonest separator first.
fn dialects(line: &str) -> impl Iterator<Item = Dialect> {
    let mut counted =
        SEPARATORS.map(|(separator, _)| (memchr::memchr_iter(separator, line.as_bytes()).count(), separator));
    counted.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
    let present = counted.iter().filter(|(count, _)| *count > 0).count();
    counted.into_iter().take(present.max(1)).map(|(count, separator)| {
        let padded = count > 0 && line.matches(&format!("{} ", separator as char)).count() == count;
        Dialect { separator, padded, stray_quotes: false, width: None }
    })
}
