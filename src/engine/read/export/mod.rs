//! The state as tables, in a fixed order. Writers go on meanwhile, so each student's rows are as of when they are read.

mod changes;
mod items;
mod parts;
mod responses;
mod students;

use serde::{Deserialize, Serialize};

use super::students::StateReader;
use crate::{
    model::ParameterRow,
    types::{Invalid, Result, Table, TableWriter, Time},
};

/// What to export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Export {
    /// Each student's level, ability and fit, sorted by student
    Students,
    /// Every switch with its evidence, in order
    Switches,
    /// Each student's mastery of the nodes and skills that they have practised or been excused
    Mastery,
    /// Mastery over time: every change of a status, in order
    MasteryHistory,
    /// Every response that counts, in the order applied; it replays to the same estimates
    Responses,
    /// What has been learned of items and skills, with no student data
    Parameters,
    /// The skills table
    Skills,
    /// Each answered item's counts, difficulty and discrimination, with their errors
    Items,
}

impl StateReader<'_> {
    pub fn export(
        &self,
        table: Export,
        student: Option<&str>,
        at: Option<Time>,
        out: &mut dyn TableWriter,
    ) -> Result<()> {
        if at.is_some() && !matches!(table, Export::Students | Export::Mastery) {
            return Err(
                Invalid::Argument.error("only students and mastery can be exported as of a date; leave the date out")
            );
        }
        if student.is_some() && table == Export::Items {
            return Err(Invalid::Argument.error("the items' figures are of all students; leave the student out"));
        }
        let only = student.map(|name| self.core.state.read().catalog.students.require(name)).transpose()?;
        match table {
            Export::Students => students::profiles(self, student, at, out),
            Export::Mastery => students::mastery(self, student, at, out),
            Export::Switches => changes::switches(self, student, out),
            Export::MasteryHistory => changes::mastery_history(self, student, out),
            Export::Responses => responses::responses(self, only, out),
            Export::Items => items::items(self, out),
            Export::Parameters => self.export_parameters(out),
            Export::Skills => self.export_skills(out),
        }
    }

    fn export_parameters(&self, out: &mut dyn TableWriter) -> Result<()> {
        let ([term, level, name, lane, mean, variance], rows) = (ParameterRow::COLUMNS, self.parameters().rows);
        let table = Table::of(&rows)
            .with(term, |row| &row.term)
            .with(level, |row| &row.level)
            .with(name, |row| &row.name)
            .with(lane, |row| &row.lane)
            .with(mean, |row| row.mean)
            .with(variance, |row| row.variance);
        table.build().write_to(out)
    }

    fn export_skills(&self, out: &mut dyn TableWriter) -> Result<()> {
        let skills = self.core.state.read().catalog.stored.table.clone();
        skills.table().write_to(out)
    }
}
