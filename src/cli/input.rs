//! The flags that say how to read input files.

use std::path::PathBuf;

use crate::{
    config::{DateOrder, Format, InputSettings, SkillRows, TimeUnit},
    types::{Ambiguity, Result},
};

/// Flags for the `[input]` settings.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading files")]
pub struct InputArgs {
    /// csv, json, datashop, kdd, assistments, xapi, openedx, caliper, matrix or sequences [default: recognised from each file]
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// Take a field from a column with another name, as in student=pupil; repeatable
    #[arg(long = "column", value_name = "FIELD=COLUMN", value_parser = field_and_column)]
    columns: Vec<(String, String)>,
    /// The zone of times that name none, such as America/New_York [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,
    /// day-first or month-first, for dates like 03/04/2025
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// seconds, milliseconds or spreadsheet-days, for times that are bare numbers
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<TimeUnit>,
    /// The encoding of files without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The least score that counts as right, for logs with partial credit
    #[arg(long, value_name = "SCORE")]
    pass_mark: Option<f64>,
    /// The outcomes that mean no answer, besides empty ones [default: -1, and a rating of 0]
    #[arg(long, value_name = "VALUE,...", value_delimiter = ',', allow_hyphen_values = true)]
    no_answer: Option<Vec<String>>,
    /// A table of each item's `correct_answer`, for logs that hold only the answer given
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    answer_key: Option<PathBuf>,
    /// The number of a first attempt [default: told from each file]
    #[arg(long, value_name = "NUMBER", hide_short_help = true)]
    first_attempt: Option<u64>,
    /// The number of the first item, in a matrix that names none
    #[arg(long, value_name = "NUMBER", hide_short_help = true)]
    first_item: Option<u64>,
    /// What joins several nodes in a cell, or '' for nothing [default: told from each column]
    #[arg(long, value_name = "TEXT", hide_short_help = true)]
    tag_separator: Option<String>,
    /// unite or separate, for rows that differ only in their skill [default: told from each file]
    #[arg(long, value_name = "CHOICE", hide_short_help = true)]
    skill_rows: Option<SkillRows>,
    /// The sheet to read, of a workbook that has several; repeatable
    #[arg(long = "sheet", value_name = "NAME")]
    sheets: Vec<String>,
    /// Count attempts after the first as responses
    #[arg(long)]
    later_attempts: bool,
    /// refuse, new or repeated: how to take rows that may be new responses or repeats of known ones [default: refuse]
    #[arg(long, value_name = "CHOICE")]
    if_ambiguous: Option<Ambiguity>,
    /// The longest row or JSON record [default: 4 MiB]
    #[arg(long, value_name = "BYTES", hide_short_help = true)]
    max_line_bytes: Option<usize>,
    /// The most that one compressed file may expand to [default: 16 GiB]
    #[arg(long, value_name = "BYTES", hide_short_help = true)]
    max_decompressed_bytes: Option<u64>,
    /// How many times its size a compressed file may expand to [default: 200]
    #[arg(long, value_name = "TIMES", hide_short_help = true)]
    max_expansion: Option<u64>,
    /// The most text that one file's bad rows may come to [default: 64 MiB]
    #[arg(long, value_name = "BYTES", hide_short_help = true)]
    max_rejected_bytes: Option<usize>,
}

impl InputArgs {
    /// Overrides the settings with the flags that were given.
    pub fn apply(&self, settings: &mut InputSettings) {
        settings.format = self.format.or(settings.format);
        settings.columns.extend(self.columns.iter().cloned());
        settings.time_zone = self.time_zone.clone().or(settings.time_zone.take());
        settings.date_order = self.date_order.or(settings.date_order);
        settings.time_unit = self.time_unit.or(settings.time_unit);
        settings.encoding = self.encoding.clone().or(settings.encoding.take());
        settings.pass_mark = self.pass_mark.or(settings.pass_mark);
        settings.no_answer = self.no_answer.clone().or(settings.no_answer.take());
        settings.answer_key = self.answer_key.clone().or(settings.answer_key.take());
        settings.first_attempt = self.first_attempt.or(settings.first_attempt);
        settings.first_item = self.first_item.or(settings.first_item);
        settings.tag_separator = self.tag_separator.clone().or(settings.tag_separator.take());
        settings.skill_rows = self.skill_rows.or(settings.skill_rows);
        settings.sheets.splice(..0, self.sheets.iter().cloned());
        settings.later_attempts |= self.later_attempts;
        settings.if_ambiguous = self.if_ambiguous.unwrap_or(settings.if_ambiguous);
        settings.max_line_bytes = self.max_line_bytes.unwrap_or(settings.max_line_bytes);
        settings.max_decompressed_bytes = self.max_decompressed_bytes.unwrap_or(settings.max_decompressed_bytes);
        settings.max_expansion = self.max_expansion.unwrap_or(settings.max_expansion);
        settings.max_rejected_bytes = self.max_rejected_bytes.unwrap_or(settings.max_rejected_bytes);
    }
}

fn field_and_column(text: &str) -> Result<(String, String), &'static str> {
    let (field, column) = text.split_once('=').ok_or("write it as FIELD=COLUMN, like student=pupil")?;
    Ok((field.trim().to_lowercase(), column.trim().to_owned()))
}
