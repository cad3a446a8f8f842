//! Telling a matrix by its header and first rows, and finding its students and items.

use std::collections::HashSet;

use super::{Item, Kind, Matrix, names_maxima};
use crate::{
    config::Format,
    input::{
        checks::is_summary,
        header::Header,
        outcomes::{Scale, is_unanswered},
        values::{number, word},
    },
    types::on_one_line,
};

/// Columns that may hold only numbers, and describe the student.
const ATTRIBUTES: [&str; 22] = [
    "id",
    "id_number",
    "age",
    "year",
    "grade",
    "class",
    "group",
    "section",
    "school",
    "gender",
    "sex",
    "female",
    "male",
    "score",
    "total_score",
    "test_score",
    "exam_score",
    "raw_score",
    "percent",
    "percentage",
    "weight",
    "duration",
];

impl Matrix {
    /// `None` if the table is no matrix.
    pub fn new(header: &mut Header) -> Option<Result<Self, String>> {
        let (kind, items) = Self::of_a_platform(header).unwrap_or((Kind::Plain, Vec::new()));
        let scale = Scale::new(header.settings, None, false);
        let mut matrix = Self { kind, student: Vec::new(), items, time: None, attempt: None, scale, rows: 0 };
        let is_digit = |cell: &str| cell == "0" || cell == "1";
        if header.is_first_line && header.names.len() > 2 && header.names.iter().all(|name| is_digit(name)) {
            if header.settings.format != Some(Format::Matrix) {
                let reason = "this is a matrix of 0 and 1 with no header; if its rows are students, pass --format matrix, and \
                              if it is a Q-matrix, give it as --skills";
                return (0..header.names.len())
                    .flat_map(|column| header.cells(column))
                    .all(is_digit)
                    .then(|| Err(reason.into()));
            }
            let first = header.settings.first_item.unwrap_or(1);
            let item = |column| Item { name: first.saturating_add(column as u64).to_string(), column, max: None };
            (header.is_a_row, matrix.items) = (true, (0..header.names.len()).map(item).collect());
        } else if let Err(reason) = matrix.find_students(header).and_then(|()| matrix.find_items(header)) {
            return Some(Err(reason));
        }
        matrix.items.iter().for_each(|item| header.mark(item.column, "item"));
        (!matrix.items.is_empty()).then_some(Ok(matrix))
    }

    fn of_a_platform(header: &Header) -> Option<(Kind, Vec<Item>)> {
        let is_id = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let item = |kind, column: usize| {
            let name = &*header.names[column];
            let (name, column, max) = match kind {
                // "Q. 1 /1.00", in any language, but not "Grade/10.00".
                Kind::Moodle => name
                    .rsplit_once(" /")
                    .filter(|(name, _)| name.ends_with(char::is_numeric))
                    .and_then(|(name, max)| Some((name, column, Some(number(max)?))))?,
                // "417: What is...", and then a column that is named for its points.
                Kind::CanvasQuiz => (
                    name.split_once(':').filter(|(id, _)| is_id(id))?.0,
                    column + 1,
                    Some(number(header.names.get(column + 1)?))
                        .filter(|max| max.is_some() || header.has("n correct"))?,
                ),
                // "Quiz 1 (417)"
                _ => (
                    name.strip_suffix(')')?
                        .rsplit_once(" (")
                        .filter(|(_, id)| is_id(id) && header.has("SIS Login ID"))
                        .map(|_| name)?,
                    column,
                    None,
                ),
            };
            Some(Item { name: name.into(), column, max })
        };
        [Kind::Moodle, Kind::CanvasQuiz, Kind::CanvasGradebook].into_iter().find_map(|kind| {
            let items: Vec<Item> = (0..header.names.len()).filter_map(|column| item(kind, column)).collect();
            (!items.is_empty()).then_some((kind, items))
        })
    }

    fn find_students(&mut self, header: &mut Header) -> Result<(), String> {
        let is_canvas = matches!(self.kind, Kind::CanvasQuiz | Kind::CanvasGradebook) && !header.is_mapped("student");
        self.student = if is_canvas { header.all("id", "student") } else { header.field_columns("student") };
        if header.is_mapped("student") {
            header.check_mapped(&["student"])?;
        } else {
            let choices: [&[&str]; 7] = [
                &["Email address"],
                &["email"],
                &["id"],
                &["name"],
                &["First name", "Last name", "Surname"],
                &["person"],
                &["pupil"],
            ];
            for names in choices {
                if self.student.is_empty() {
                    self.student = names.iter().flat_map(|name| header.all(name, "student")).collect();
                }
            }
            // R and pandas write the rows' names under no heading.
            if self.student.is_empty() && header.unused().first().is_some_and(|&first| first > 0) {
                header.mark(0, "student");
                self.student.push(0);
            }
        }
        if self.student.is_empty() && self.kind != Kind::Plain && !header.is_left_out("student") {
            return Err(header.missing("student"));
        }
        self.time = header.field("time")?.or(header.field("date")?);
        for name in
            ["Started on", "Started", "submitted"].into_iter().take(if header.is_mapped("time") { 0 } else { 3 })
        {
            self.time = self.time.map_or_else(|| header.column(name, "time"), |time| Ok(Some(time)))?;
        }
        self.attempt = header.field("attempt")?;
        Ok(())
    }

    /// Finds the items of a plain matrix, unless it is more likely a log with unusual names.
    fn find_items(&mut self, header: &mut Header) -> Result<(), String> {
        if let Some(item) = self.items.iter().find(|item| self.kind == Kind::CanvasQuiz && item.max.is_none()) {
            return Err(format!(
                "the column after question {} is not named for its points; name it so, as `1.0`",
                item.name
            ));
        } else if self.kind != Kind::Plain {
            return Ok(());
        }
        let labels: Vec<&str> = header.cells(self.student.first().copied().unwrap_or(0)).collect();
        let has_maxima = labels.iter().any(|label| names_maxima(label));
        let is_scaled = has_maxima || header.settings.pass_mark.is_some() || header.settings.no_answer.is_some();
        let (mut items, mut answered, mut others, mut doubtful) = (Vec::new(), 0, 0, None);
        for column in header.unused() {
            let name = &header.names[column];
            if is_summary(name) || header.is_among(column, &ATTRIBUTES) {
                continue;
            }
            let rows =
                header.cells(column).zip(&labels).filter(|(cell, label)| !is_unanswered(cell) && !is_summary(label));
            let score = |cell: &str| word(cell).map(f64::from).or(number(cell)).or(cell.ends_with('%').then_some(1.0));
            // A few slips of the pen are bad rows, and do not make the column something else.
            let (scores, rest): (Vec<_>, Vec<_>) = rows.map(|(cell, _)| score(cell)).partition(Option::is_some);
            if rest.len() > scores.len() {
                others += 1;
                continue;
            } else if scores.iter().flatten().any(|score| score.abs() > 1.0) {
                doubtful.get_or_insert(name);
            }
            answered += usize::from(!scores.is_empty());
            items.push(Item { name: name.clone(), column, max: None });
        }
        let is_forced = header.settings.format == Some(Format::Matrix);
        let all_differ = |names: &[&str]| names.iter().collect::<HashSet<_>>().len() == names.len();
        let is_a_log = ["item", "skill"].iter().any(|field| header.clone().field(field) != Ok(None))
            || (0..header.names.len()).any(|column| header.is_among(column, &["correct", "is_correct", "outcome"]))
            || (!self.student.is_empty() && labels.iter().collect::<HashSet<_>>().len() * 4 < labels.len() * 3);
        let is_likely = answered >= 2
            && match self.student.is_empty() {
                true => {
                    others * 5 < answered && doubtful.is_none() && items.iter().all(|item| number(&item.name).is_none())
                }
                false => others < answered && (doubtful.is_none() || answered > 2 || is_scaled),
            };
        if !all_differ(&items.iter().map(|item| &*item.name).collect::<Vec<_>>())
            || !(is_forced || is_likely && !is_a_log)
        {
            return Ok(());
        }
        if self.student.is_empty() && others > 0 && !header.is_left_out("student") {
            return Err("this looks like a matrix of students by items; name the students' column with --column student=NAME, or \
                        number the rows with --column student="
                .into());
        }
        if let Some(name) = doubtful.filter(|_| !is_scaled) {
            return Err(format!(
                "this looks like a matrix of students by items, but `{}` holds numbers above 1; give the least score that \
                 counts as right with --pass-mark, or codes for no answer with --no-answer, and remove any column that is \
                 no item",
                on_one_line(name)
            ));
        }
        self.items = items;
        Ok(())
    }
}
