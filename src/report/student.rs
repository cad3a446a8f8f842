//! One student: where they are behind, their mastery map, and how their estimates have moved.

use super::{
    chart::{Axis, Chart},
    figures::{count, percent, thin},
    marks::{Square, gather, status_of},
};
use crate::{
    curriculum::OVERALL,
    engine::{Engine, Focus, TrajectoryPoint},
    model::{ClassGrid, Profile},
    study::TextTable,
    types::Result,
};

const MAX_POINTS: usize = 300;
const MAX_SWITCHES: usize = 40;
/// A map of more skills than this shows only those that the student has practised, and at most this many.
const MAX_SKILLS: usize = 1_000;
/// The band holds the true ability nine times in ten.
const BAND_SDS: f64 = 1.645;

pub(super) struct StudentSection {
    pub name: String,
    pub summary: String,
    pub behind: TextTable,
    pub map: Vec<Region>,
    pub charts: [Chart; 2],
}

/// The skills under one node.
pub(super) struct Region {
    pub node: String,
    /// The node's status, if it is the one tracked.
    pub tracked: Option<String>,
    pub skills: Vec<(String, Square)>,
}

impl StudentSection {
    pub fn new(engine: &Engine, name: &str) -> Result<Self> {
        let (trajectory, profile) = (engine.trajectory(name)?, engine.student(name, None)?);
        let grid = engine.class(&[name.to_owned()], &Focus::default())?;
        let last = profile.last_response.map(|time| format!(", the last on {}", time.date())).unwrap_or_default();
        let (answers, chance) = (count(profile.responses), percent(profile.level_probability));
        let Profile { level, reason, .. } = &profile;
        let summary = format!("{answers} answers{last}. Level: {level}, with probability {chance}; {reason}.");
        let levels = engine.levels();
        Ok(Self {
            name: name.into(),
            summary,
            behind: behind(&profile),
            map: map(&grid, &levels),
            charts: charts(&trajectory, &levels),
        })
    }
}

fn behind(profile: &Profile) -> TextTable {
    let rows = profile.weakest.iter().filter(|skill| skill.behind).map(|skill| {
        vec![
            skill.skill.clone(),
            format!("{} of {}", skill.right, skill.responses),
            percent(skill.p),
            percent(skill.p_others),
        ]
    });
    TextTable::new("Where they are behind", ["skill", "right", "chance", "others"], rows)
        .captioned("The chance of a right answer, beside that of an average student with the same practice.")
}

/// Skills are gathered by the student's tracked nodes; for one tracked skill by skill, by the broadest topics.
fn map(grid: &ClassGrid, levels: &[String]) -> Vec<Region> {
    let row = &grid.students[0];
    let by_skill = levels.last() == Some(&row.level);
    let is_shown = |&column: &usize| {
        grid.skills.len() <= MAX_SKILLS || row.cells[column].responses > 0 || row.cells[column].overridden
    };
    let columns: Vec<usize> = (0..grid.skills.len()).filter(is_shown).take(MAX_SKILLS).collect();
    let level = levels.get(1).filter(|_| by_skill).unwrap_or(&row.level);
    let region = |(node, columns): (&str, Vec<usize>)| {
        let node = if row.level == OVERALL { OVERALL } else { node };
        let tracked = row.tracked.iter().find(|tracked| tracked.node == node);
        let status =
            tracked.map(|tracked| format!("tracked as one: {}, {} chance", status_of(tracked), percent(tracked.p)));
        let skill = |&column: &usize| (grid.skills[column].skill.clone(), Square::of(&row.cells[column]));
        Region {
            node: node.into(),
            tracked: status.or_else(|| by_skill.then(|| "tracked skill by skill".into())),
            skills: columns.iter().map(skill).collect(),
        }
    };
    gather(&grid.skills, &columns, level).into_iter().map(region).collect()
}

fn charts(trajectory: &[TrajectoryPoint], levels: &[String]) -> [Chart; 2] {
    let axis = || Axis::history(trajectory.iter().map(|point| (point.time, point.responses.into())));
    let (time, places) = axis();
    let all: Vec<(f64, &TrajectoryPoint)> = places.into_iter().zip(trajectory).collect();
    let shown = || thin(&all, MAX_POINTS).copied();

    let edges = |point: &TrajectoryPoint| {
        [-BAND_SDS, BAND_SDS].map(|sds| f64::from(point.ability) + sds * f64::from(point.ability_sd))
    };
    let band: Vec<_> = shown().map(|(x, point)| (x, edges(point))).collect();
    let heights = Axis::over("ability", band.iter().flat_map(|point| point.1).chain([-1.0, 1.0]), 0.1);
    let mut ability =
        Chart::new("Ability over time", "In logits, with a 90% band. The average student is at 0.", time, heights);
    ability.fill("band", 0, &band);
    ability.guide((f64::MIN, 0.0), (f64::MAX, 0.0));
    ability.line(0, shown().map(|(x, point)| (x, point.ability.into())));

    let caption =
        "The probability that each level predicts them best. A dashed line is a switch, with a dot for the new level.";
    let mut fit = Chart::new("Fit of each level", caption, axis().0, Axis::share("probability")).with_legend(levels);
    for level in 0..levels.len() {
        fit.line(level, shown().filter_map(|(x, point)| Some((x, f64::from(*point.fit.get(level)?)))));
    }
    let before = trajectory.iter().take(1).chain(trajectory).map(|point| point.level);
    let switches: Vec<_> = all.iter().zip(before).filter(|((_, point), before)| point.level != *before).collect();
    for (&(x, point), _) in switches.into_iter().rev().take(MAX_SWITCHES) {
        fit.guide((x, 0.0), (x, 1.0));
        fit.scatter("dots", point.level, [(x, 1.0)]);
    }
    [ability, fit]
}
