//! The tables of students' estimates.

use super::parts::Parts;
use crate::{
    curriculum::MAX_LEVELS,
    engine::{read::students::StateReader, state::State},
    model::{Ability, Learner, NodeMastery},
    types::{Chance, Error, Result, Rounded, Table, TableWriter, Time},
};

struct StudentRow<'a> {
    name: &'a str,
    level: usize,
    responses: u64,
    ability: Ability,
    fit: [f32; MAX_LEVELS],
    is_pinned: bool,
}

struct MasteryRow<'a> {
    student: &'a str,
    node: NodeMastery,
    is_tracked: bool,
}

pub(super) fn profiles(
    reader: &StateReader,
    only: Option<&str>,
    at: Option<Time>,
    out: &mut dyn TableWriter,
) -> Result<()> {
    let Cohort { levels, names } = &Cohort::new(reader, only);
    let mut parts = Parts::new(out, |rows: &[StudentRow], out| {
        let table = Table::of(rows)
            .with("student", |row| row.name)
            .with("level", |row| &levels[row.level])
            .with("responses", |row| row.responses)
            .with("ability", |row| Rounded(row.ability.mean))
            .with("ability_sd", |row| Rounded(row.ability.sd))
            .with("growth", |row| Rounded(row.ability.growth))
            .with("growth_sd", |row| Rounded(row.ability.growth_sd))
            .with("p_level", |row| Chance(row.fit[row.level]))
            .with("pinned", |row| row.is_pinned)
            .with_each(levels.iter().map(|level| format!("fit_{level}")), |row, depth| Chance(row.fit[depth]));
        out.write(&table.build())
    });
    for name in names {
        parts.add(with_learner(reader, levels, name, at, |state, learner| StudentRow {
            name,
            level: learner.level().into(),
            responses: learner.responses(),
            ability: state.model.ability(learner),
            fit: learner.fit(),
            is_pinned: learner.pinned().is_some(),
        })?)?;
    }
    parts.finish()
}

pub(super) fn mastery(
    reader: &StateReader,
    only: Option<&str>,
    at: Option<Time>,
    out: &mut dyn TableWriter,
) -> Result<()> {
    let Cohort { levels, names } = &Cohort::new(reader, only);
    let mut parts = Parts::new(out, |rows: &[MasteryRow], out| {
        let table = Table::of(rows)
            .with("student", |row| row.student)
            .with("level", |row| &row.node.level)
            .with("node", |row| &row.node.node)
            .with("status", |row| row.node.status.as_str())
            .with("p", |row| Chance(row.node.p))
            .with("low", |row| Chance(row.node.low))
            .with("high", |row| Chance(row.node.high))
            .with("responses", |row| row.node.responses)
            .with("right", |row| row.node.right)
            .with("mastered", |row| row.node.mastered)
            .with("inferred", |row| row.node.inferred)
            .with("due_for_review", |row| row.node.due_for_review)
            .with("tracked", |row| row.is_tracked)
            .with("known", |row| Chance(row.node.known))
            .with("progress", |row| row.node.progress)
            .with("due", |row| row.node.due)
            .with("overridden", |row| row.node.overridden);
        out.write(&table.build())
    });
    for student in names {
        let found = with_learner(reader, levels, student, at, |state, learner| {
            (state.view(learner).practised(at), &levels[usize::from(learner.level())])
        })?;
        if let Some((mut nodes, level)) = found {
            nodes.sort_by(|a, b| (&a.level, &a.node).cmp(&(&b.level, &b.node)));
            parts.add(nodes.into_iter().map(|node| MasteryRow { student, is_tracked: node.level == *level, node }))?;
        }
    }
    parts.finish()
}

/// The students to export, and the levels when it began.
struct Cohort {
    levels: Vec<String>,
    names: Vec<String>,
}

impl Cohort {
    fn new(reader: &StateReader, only: Option<&str>) -> Self {
        Self { levels: reader.levels(), names: only.map_or_else(|| reader.students(), |name| vec![name.into()]) }
    }
}

/// None for a student who had done nothing by then, or has been erased since the list was made.
fn with_learner<T>(
    reader: &StateReader,
    levels: &[String],
    name: &str,
    at: Option<Time>,
    read: impl Fn(&State, &Learner) -> T,
) -> Result<Option<T>> {
    let found = reader.with_student(name, |state, number, student| {
        if !state.catalog.curriculum.level_names().eq(levels) {
            return Err(Error::Internal("the levels changed during the export; run it again".into()));
        }
        let learner = state.learner_at(number, student, at)?;
        Ok((learner.responses() > 0 || learner.nodes().next().is_some()).then(|| read(state, &learner)))
    });
    if let Err(Error::NotFound(_)) = found { Ok(None) } else { found }
}
