//! The state as CSV, in a fixed order. Writers go on meanwhile, so each student's rows are as of when they are read.

use std::{collections::BTreeSet, io::Write};

use serde::{Deserialize, Serialize};

use super::{feed::ChangeFilter, students::StateReader};
use crate::{
    engine::state::{Change, ChangeKind, Cursor, State},
    model::{Learner, ParameterRow},
    store::scan_counted,
    types::{Error, Invalid, Precision, Result, Sheet, StudentId, TaskName, Time, When, probability},
};

/// What to export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
}

impl StateReader<'_> {
    pub fn export(&self, table: Export, student: Option<&str>, at: Option<Time>, out: &mut dyn Write) -> Result<()> {
        if at.is_some() && !matches!(table, Export::Students | Export::Mastery) {
            return Err(
                Invalid::Argument.error("only students and mastery can be exported as of a date; leave the date out")
            );
        }
        let only = student.map(|name| self.core.state.read().catalog.students.require(name)).transpose()?;
        let mut export = Exporter { reader: *self, student, at, sheet: Sheet::default(), out };
        match table {
            Export::Students => export.students()?,
            Export::Switches => export.switches()?,
            Export::Mastery => export.mastery()?,
            Export::MasteryHistory => export.mastery_history()?,
            Export::Responses => export.responses(only)?,
            Export::Parameters => export.parameters(),
            Export::Skills => export.skills(),
        }
        export.sheet.drain(export.out)
    }
}

struct Exporter<'a> {
    reader: StateReader<'a>,
    student: Option<&'a str>,
    at: Option<Time>,
    sheet: Sheet,
    out: &'a mut dyn Write,
}

impl Exporter<'_> {
    fn students(&mut self) -> Result<()> {
        self.sheet.texts([
            "student",
            "level",
            "responses",
            "ability",
            "ability_sd",
            "growth",
            "growth_sd",
            "p_level",
            "pinned",
        ]);
        self.sheet.texts(self.reader.levels().iter().map(|level| format!("fit_{level}"))).end();
        self.each_student(|sheet, state, name, learner| {
            let (curriculum, ability, fit) = (&state.catalog.curriculum, state.model.ability(learner), learner.fit());
            sheet.texts([name, curriculum.level_name(learner.level())]).value(learner.responses());
            sheet.number(ability.mean).number(ability.sd).number(ability.growth).number(ability.growth_sd);
            sheet.raw(probability(fit[usize::from(learner.level())])).flag(learner.pinned().is_some());
            fit[..curriculum.level_count()].iter().for_each(|&p| _ = sheet.raw(probability(p)));
            sheet.end();
        })
    }

    fn mastery(&mut self) -> Result<()> {
        self.sheet.texts(["student", "level", "node", "status", "p", "low", "high", "responses", "right"]);
        self.sheet
            .texts(["mastered", "inferred", "due_for_review", "tracked", "known", "progress", "due", "overridden"])
            .end();
        let at = self.at;
        self.each_student(|sheet, state, name, learner| {
            let mut nodes = state.view(learner).practised(at);
            nodes.sort_by(|a, b| (&a.level, &a.node).cmp(&(&b.level, &b.node)));
            for node in nodes {
                sheet.texts([name, &node.level, &node.node, node.status.as_str()]);
                sheet.raw(probability(node.p)).raw(probability(node.low)).raw(probability(node.high));
                sheet
                    .value(node.responses)
                    .value(node.right)
                    .flag(node.mastered)
                    .flag(node.inferred)
                    .flag(node.due_for_review);
                sheet.flag(node.level == state.catalog.curriculum.level_name(learner.level()));
                sheet.raw(probability(node.known)).value(node.progress).optional(node.due).flag(node.overridden).end();
            }
        })
    }

    fn each_student(&mut self, mut rows: impl FnMut(&mut Sheet, &State, &str, &Learner)) -> Result<()> {
        let levels = self.reader.levels();
        for name in self.student.map_or_else(|| self.reader.students(), |name| vec![name.into()]) {
            let written = self.reader.with_student(&name, |state, number, student| {
                if !state.catalog.curriculum.level_names().eq(&levels) {
                    return Err(Error::Internal("the levels changed during the export; run it again".into()));
                }
                let learner = state.learner_at(number, student, self.at)?;
                if learner.responses() > 0 || learner.nodes().next().is_some() {
                    rows(&mut self.sheet, state, &name, &learner);
                }
                Ok(())
            });
            match written {
                // Erased since the list was made.
                Err(Error::NotFound(_)) => {}
                other => other?,
            }
            self.sheet.drain_if_full(self.out)?;
        }
        Ok(())
    }

    fn switches(&mut self) -> Result<()> {
        self.sheet.texts(["student", "responses", "time", "from", "to", "p_from", "p_to", "sequence"]).end();
        self.each_change(|sheet, change| {
            if let ChangeKind::Switch { from, to, p_from, p_to } = &change.kind {
                sheet.text(&change.student).value(change.responses).optional(change.time).texts([from, to]);
                sheet.raw(probability(*p_from)).raw(probability(*p_to)).value(change.sequence).end();
            }
        })
    }

    fn mastery_history(&mut self) -> Result<()> {
        self.sheet
            .texts([
                "student",
                "responses",
                "time",
                "level",
                "node",
                "from",
                "to",
                "known",
                "p",
                "sequence",
                "overridden",
            ])
            .end();
        self.each_change(|sheet, change| {
            if let ChangeKind::Mastery { level, node, from, to, p, known, overridden } = &change.kind {
                sheet.text(&change.student).value(change.responses).optional(change.time);
                sheet.texts([level, node, from.as_str(), to.as_str()]);
                sheet.raw(probability(*known)).raw(probability(*p)).value(change.sequence).flag(*overridden).end();
            }
        })
    }

    fn each_change(&mut self, row: impl Fn(&mut Sheet, &Change)) -> Result<()> {
        let (mut cursor, end) = (Cursor::default(), *self.reader.core.head.lock());
        let filter = ChangeFilter { student: self.student.map(Into::into), class: None };
        while cursor.sequence < end.sequence {
            let page = self.reader.changes(&filter, cursor, 4096)?;
            page.changes.iter().for_each(|change| row(&mut self.sheet, change));
            self.sheet.drain_if_full(self.out)?;
            cursor = page.cursor;
        }
        Ok(())
    }

    fn responses(&mut self, only: Option<StudentId>) -> Result<()> {
        let state = self.reader.core.state.read();
        let (journal, end, has_relearned) =
            (state.journal.clone(), state.position, state.metadata.census.has_relearned);
        let (students, keys) = (state.catalog.students.current_names(), state.catalog.task_keys.clone());
        drop(state);
        let tasks: Vec<TaskName> = keys.iter().map(TaskName::from_key).collect();
        let levels: BTreeSet<&str> = tasks.iter().flat_map(|task| &task.tags).map(|&(level, _)| level).collect();
        self.sheet.texts(["student", "item", "time", "correct", "id", "scaffold_of", "applied_order"]);
        // With this, a replay learns students again at the same points.
        self.sheet
            .texts(levels.iter().map(|level| format!("tag:{level}")))
            .texts(has_relearned.then_some("ends_delivery"))
            .end();
        let (mut order, now) = (0_u64, Time::now());
        scan_counted(&journal, end, |student, answer| {
            if only.is_some_and(|only| only != student) {
                return Ok(());
            }
            let (task, sheet) = (&tasks[answer.task], &mut self.sheet);
            order += 1;
            sheet.texts([students.get(student), task.item]);
            match answer.when() {
                When::Given(day, Precision::Day) if day.0 % Time::DAY == 0 => {
                    sheet.value(format_args!("{:.10}", day.to_string()))
                }
                // Only a stray clock stamps an arrival that is yet to come, and no state would take it.
                When::Arrival(time) => sheet.value(time.min(now)),
                when => sheet.optional(when.time()),
            };
            sheet.flag(answer.correct()).texts([answer.id, task.scaffold_of.unwrap_or_default()]).value(order);
            for level in &levels {
                let nodes: Vec<&str> = task.tags.iter().filter(|tag| tag.0 == *level).map(|tag| tag.1).collect();
                sheet.text(&nodes.join("~~"));
            }
            if has_relearned {
                sheet.flag(answer.ends_delivery());
            }
            sheet.end();
            sheet.drain_if_full(self.out)
        })
    }

    fn parameters(&mut self) {
        self.sheet.texts(ParameterRow::COLUMNS).end();
        for row in self.reader.parameters().rows {
            self.sheet.texts([row.term, row.level, row.name, row.lane]).value(row.mean).value(row.variance).end();
        }
    }

    fn skills(&mut self) {
        let table = self.reader.core.state.read().catalog.stored.table.clone();
        self.sheet.text("item").texts(&table.levels).text("scaffold_of").end();
        for row in &table.rows {
            self.sheet.text(&row.item).texts(&row.nodes).text(row.scaffold_of.as_deref().unwrap_or_default()).end();
        }
    }
}
