//! `grainwise inspect`

use std::{
    collections::BTreeMap,
    io::Write,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{context::Context, input::InputArgs, print};
use crate::{
    config::InputSettings,
    input::Reader,
    source,
    types::{Detail, Error, Invalid, Log, Response, Result, SkillsTable, TaskName, Time, list_bad_rows},
};

const ROWS_SHOWN: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise inspect export.xlsx skills.csv
  grainwise inspect events.jsonl --column student=user.id --json

The exit status is 2 if a file would be refused whole.")]
pub(super) struct InspectArgs {
    /// Logs, skills tables or folders of them; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The columns that hold a response's own tags
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    levels: Vec<String>,
    #[command(flatten)]
    input: InputArgs,
}

/// How one file is read.
#[derive(Default, Serialize)]
struct Inspection {
    file: String,
    recognised: String,
    /// Why nothing of it would be applied.
    refusal: Option<String>,
    columns: Vec<Column>,
    /// Of responses, students and items, or of a skills table's items and each level's nodes.
    counts: serde_json::Map<String, serde_json::Value>,
    header: Vec<String>,
    first_rows: Vec<Vec<String>>,
    skipped: BTreeMap<String, u64>,
    rejected: usize,
    /// Some of each kind.
    bad_rows: Vec<String>,
}

#[derive(Serialize)]
struct Column {
    name: String,
    read_as: Option<&'static str>,
}

impl InspectArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let levels = if self.levels.is_empty() { &context.config.levels } else { &self.levels };
        let reader = Reader::new(&context.input(&self.input, InputSettings::default())?, levels, Time::now());
        let files: Vec<_> = source::expand(&self.files)?.iter().map(|path| Inspection::of(&reader, path)).collect();
        print::either(out, context.json, &files[..], |out, files| files.iter().try_for_each(|file| file.print(out)))?;
        match files.iter().filter(|file| file.refusal.is_some()).count() {
            0 => Ok(()),
            refused => Err(Invalid::Argument.error(format!("{refused} of {} files would be refused", files.len()))),
        }
    }
}

impl Inspection {
    fn of(reader: &Reader, path: &Path) -> Self {
        let inspection = reader.read_log(path).map(Self::of_log).unwrap_or_else(|error| {
            let (line, reason) = match &error {
                Error::Input(Detail { kind: Invalid::File { line, reason, .. }, .. }) => (*line, reason.clone()),
                other => (None, other.to_string()),
            };
            // Only a table without students can be one of skills.
            let may_be_skills = path.is_file()
                && (reason.contains("Q-matrix")
                    || reason.starts_with("there is no `student`") && !is_one_learners(reader, path));
            let table = may_be_skills.then(|| reader.read_skills(path));
            let reason = line.map_or(String::new(), |line| format!("line {line}: ")) + &reason;
            match table {
                Some(Ok(table)) => Self::of_skills(&table),
                Some(Err(other)) => {
                    Self { refusal: Some(format!("{reason}\nas a skills table: {other}")), ..Self::default() }
                }
                None => Self { refusal: Some(reason), ..Self::default() },
            }
        });
        Self { file: path.to_string_lossy().into(), ..inspection }
    }

    fn of_log(log: Log) -> Self {
        let row = |Response { student, item, correct, time, date_only, id, tags, .. }| {
            let time = time.map(|time| if date_only { time.date() } else { time.to_string() });
            let tags: Vec<String> = tags.iter().map(|tag| format!("{}: {}", tag.level, tag.node)).collect();
            vec![
                student,
                item,
                u8::from(correct).to_string(),
                time.unwrap_or_default(),
                id.unwrap_or_default(),
                tags.join(" | "),
            ]
        };
        let items: hashbrown::HashSet<_> = log.batch.tasks.iter().map(TaskName::item_of).collect();
        let right = log.batch.rows.iter().filter(|row| row.correct()).count();
        let counts = [
            ("responses", log.len()),
            ("right", right),
            ("students", log.batch.students.len()),
            ("items", items.len()),
            ("voids", log.voids.len()),
        ];
        drop(items);
        Self {
            counts: counts.into_iter().map(|(what, count)| (what.into(), count.into())).collect(),
            header: ["student", "item", "correct", "time", "id", "tags"].map(Into::into).into(),
            first_rows: log.responses().take(ROWS_SHOWN).map(row).collect(),
            rejected: log.rejected.len(),
            bad_rows: list_bad_rows(&log.rejected).lines().map(Into::into).collect(),
            columns: log
                .columns
                .into_iter()
                .filter(|(name, _)| !name.is_empty())
                .map(|(name, read_as)| Column { name, read_as })
                .collect(),
            recognised: log.recognised,
            skipped: log.skipped,
            ..Self::default()
        }
    }

    fn of_skills(table: &SkillsTable) -> Self {
        let items: hashbrown::HashSet<_> = table.rows.iter().map(|row| &row.item).collect();
        let nodes = table.level_sizes().into_iter().map(|(level, size)| (format!("nodes of {level}"), size.into()));
        Self {
            recognised: "a skills table".into(),
            counts: [("items".into(), items.len().into())].into_iter().chain(nodes).collect(),
            header: [&["item".into()], &table.levels[..]].concat(),
            first_rows: table
                .rows
                .iter()
                .take(ROWS_SHOWN)
                .map(|row| [std::slice::from_ref(&row.item), &row.nodes].concat())
                .collect(),
            ..Self::default()
        }
    }

    fn print(&self, out: &mut dyn Write) -> Result<()> {
        if let Some(reason) = &self.refusal {
            let text = format!("{} would be refused: {reason}\n\n", self.file);
            return text.lines().try_for_each(|line| print::line(out, line));
        }
        print::line(out, format_args!("{}: {}", self.file, self.recognised))?;
        let counts: Vec<String> = self.counts.iter().map(|(what, count)| format!("{count} {what}")).collect();
        print::line(out, counts.join(", "))?;
        self.skipped
            .iter()
            .try_for_each(|(reason, rows)| print::line(out, format_args!("would skip {rows}: {reason}")))?;
        if self.rejected > 0 {
            print::line(
                out,
                format_args!(
                    "{} bad rows, for which `replay` refuses the file unless given --skip-bad-rows:",
                    self.rejected
                ),
            )?;
            self.bad_rows.iter().try_for_each(|row| print::line(out, format_args!("  {row}")))?;
        }
        if !self.columns.is_empty() {
            let row = |column: &Column| [column.name.clone(), column.read_as.unwrap_or("ignored").into()];
            print::table(out, &["column", "read as"], self.columns.iter().map(row))?;
        }
        if !self.first_rows.is_empty() {
            print::table(out, &self.header.iter().map(String::as_str).collect::<Vec<_>>(), &self.first_rows)?;
        }
        print::line(out, "")
    }
}

/// Whether a file lacks only its student to be a log with a row for each response.
fn is_one_learners(reader: &Reader, path: &Path) -> bool {
    let mut settings = InputSettings::clone(&reader.settings);
    settings.columns.insert("student".into(), String::new());
    Reader::new(&settings, &reader.levels, reader.now)
        .read_log(path)
        .is_ok_and(|log| log.columns.iter().any(|(_, role)| *role == Some("correct")))
}
