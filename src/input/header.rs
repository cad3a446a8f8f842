//! The names that columns go by, and which column of a table is used for what.

use super::values;
use crate::{
    config::InputSettings,
    types::{ColumnUse, Texts, on_one_line, shown, tidy},
};

/// Each field with the names that it goes by, best first. Case, spaces and punctuation do not count.
const NAMES: [(&str, &[&str]); 17] = [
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
            "card_id",
        ],
    ),
    (
        "correct",
        &["is_correct", "answered_correctly", "correctness", "outcome", "success", "result", "score", "review_rating"],
    ),
    (
        "time",
        &["timestamp", "datetime", "answered_at", "submitted_at", "created_at", "start_time", "ts", "review_time"],
    ),
    ("id", &["response_id", "event_id", "transaction_id", "log_id"]),
    ("attempt", &["attempt_number", "attempt_no", "attempt_num", "attempt_nr", "attempt_index", "try_number"]),
    (
        "hinted",
        &[
            "hint_used",
            "used_hint",
            "hints_used",
            "hint_count",
            "num_hints",
            "n_hints",
            "hints_requested",
            "hint_requests",
            "hints",
        ],
    ),
    ("order", &["order_id", "response_order", "event_order", "sequence_number", "sequence_no", "seq", "trial_number"]),
    (
        "max_score",
        &[
            "score_max",
            "max_points",
            "points_possible",
            "max_marks",
            "max_mark",
            "max_grade",
            "out_of",
            "possible",
            "maximum",
            "max",
        ],
    ),
    ("marks", &["points_earned", "raw_score", "points", "mark", "grade"]),
    ("answer", &["user_answer", "student_answer", "given_answer"]),
    ("correct_answer", &["right_answer", "answer_key", "key"]),
    ("skill", &["skill_id", "skill_name", "skills", "kc", "kc_id", "knowledge_component"]),
    ("score", &["exam_score", "test_score"]),
    ("requires", &["prerequisites", "prerequisite", "prereqs", "prereq"]),
    ("guess", &["guessing"]),
    ("class", &["classes", "class_name", "class_id", "classroom", "section"]),
];

/// A column's name as it is compared.
pub(super) fn key(name: &str) -> String {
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
    pub is_first_line: bool,
    /// The names are keys of a request, whose records are taken in the order sent.
    pub is_of_request: bool,
    /// Set by whoever finds that the table has no header, and that this is its first row.
    pub is_a_row: bool,
    /// Each column's first cells, if they were asked for.
    pub sample: Vec<Texts>,
    keys: Vec<String>,
    roles: Vec<Option<&'static str>>,
    pub settings: &'a InputSettings,
}

impl<'a> Header<'a> {
    pub fn new<'n>(names: impl Iterator<Item = &'n str>, settings: &'a InputSettings) -> Self {
        let names: Vec<String> = names.map(|name| tidy(name).into_owned()).collect();
        let keys = names.iter().map(|name| key(name)).collect();
        Self {
            roles: vec![None; names.len()],
            names,
            padded: false,
            is_first_line: false,
            is_of_request: false,
            is_a_row: false,
            sample: Vec::new(),
            keys,
            settings,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.keys.iter().any(|known| has_key(name, known))
    }

    /// Whether a column has one of these names.
    pub fn is_among(&self, column: usize, names: &[&str]) -> bool {
        names.iter().any(|name| has_key(name, &self.keys[column]))
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.sample.get(column).into_iter().flat_map(Texts::iter)
    }

    /// How much like a header it is.
    pub fn likeness(mut self) -> (usize, usize) {
        let known = NAMES.iter().filter(|(field, _)| !self.field_columns(field).is_empty()).count();
        (known, self.keys.iter().filter(|key| !key.is_empty()).count().min(2))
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

    pub fn is_left_out(&self, field: &str) -> bool {
        self.mapped(field) == Some("")
    }

    pub fn mark(&mut self, column: usize, role: &'static str) {
        self.roles[column].get_or_insert(role);
    }

    /// A key whose value holds a mapped one is no column itself.
    pub fn hide_parents(&mut self) {
        let is_parent = |name: &str| {
            self.settings.columns.values().any(|path| path.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')))
        };
        self.names.iter_mut().filter(|name| is_parent(name)).for_each(String::clear);
        self.keys = self.names.iter().map(|name| key(name)).collect();
    }

    pub fn is_used(&self, column: usize) -> bool {
        self.roles[column].is_some()
    }

    /// The columns that have a name and no use yet.
    pub fn unused(&self) -> Vec<usize> {
        let is_named =
            |name: &str| !name.is_empty() && !name.starts_with("Unnamed: ") && !name.starts_with("__index_level_");
        (0..self.names.len()).filter(|&column| !self.is_used(column) && is_named(&self.names[column])).collect()
    }

    /// How many cells a row needs to reach every column in use.
    pub fn reach(&self) -> usize {
        self.roles.iter().rposition(Option::is_some).map_or(0, |last| last + 1)
    }

    pub fn uses(&self) -> Vec<ColumnUse> {
        self.names.iter().cloned().zip(self.roles.iter().copied()).collect()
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
