//! The live model, through the public engine and the binary.

mod advice;
mod annotations;
mod cases;
mod commands;
mod decisions;
mod excusal;
mod forecast;
mod levels;
mod mastery;
mod next;
mod paper;
mod parameters;
mod past;
mod pinned;
mod placement;
mod prerequisites;
mod properties;
mod review;
mod sequence;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/syllabus.rs"]
mod syllabus;
#[path = "../support/tutor.rs"]
mod tutor;
mod tutoring;

use grainwise::{
    Change, Engine, Focus, NodeMastery, Options, Response, SkillsRow, SkillsTable, Time, Within,
    simulate::{self, Learning, Simulation},
};

/// 2024-10-01T00:00:00Z.
const START: i64 = 1_727_740_800_000;
const MINUTE: i64 = 60_000;

/// A table from rows of the form `item,node,node`.
fn table(levels: &[&str], rows: impl IntoIterator<Item = impl AsRef<str>>) -> SkillsTable {
    let row = |text: &str| {
        let mut cells = text.split(',').map(String::from);
        SkillsRow { item: cells.next().unwrap(), nodes: cells.collect(), scaffold_of: None }
    };
    let rows = rows.into_iter().map(|text| row(text.as_ref())).collect();
    SkillsTable { levels: levels.iter().map(|&level| level.into()).collect(), rows }
}

/// Units `a` and `b` with skills `a0` to `a2` and `b0` to `b2`, each with items such as `a0-7`; and `both-0` to
/// `both-9`, on `a0` and `b0`.
fn course() -> SkillsTable {
    let skills = ["a0", "a1", "a2", "b0", "b1", "b2"];
    let single = skills.iter().flat_map(|skill| (0..10).map(move |n| format!("{skill}-{n},{},{skill}", &skill[..1])));
    let double = (0..10).flat_map(|n| [format!("both-{n},a,a0"), format!("both-{n},b,b0")]);
    table(&["unit", "skill"], single.chain(double))
}

fn engine_on(skills: SkillsTable) -> Engine {
    Engine::in_memory(&Options::with_skills(skills)).unwrap()
}

/// The small course after a class has practised all of it, right about three times in four.
fn taught_course() -> Engine {
    let engine = engine_on(course());
    for (number, skill) in (0..30).flat_map(|number| ["a0", "a1", "a2", "b0", "b1", "b2"].map(|skill| (number, skill)))
    {
        let outcomes: String = (0..8).map(|n| if (n + number) % 4 == 0 { '0' } else { '1' }).collect();
        practise(&engine, &format!("c{number}"), skill, &outcomes);
    }
    engine
}

/// Answers a skill's items in turn, a minute apart, right for each `1` of `outcomes`.
fn practise(engine: &Engine, student: &str, skill: &str, outcomes: &str) -> Vec<Change> {
    let earlier = engine.student(student, None).map_or(0, |profile| profile.responses as i64);
    let response = |(outcome, n): (char, i64)| {
        Response::new(student, format!("{skill}-{}", n % 10), outcome == '1').at(Time(START + n * MINUTE))
    };
    let responses: Vec<_> = outcomes.chars().zip(earlier..).map(response).collect();
    engine.observe_all(&responses).unwrap().into_iter().flat_map(|verdict| verdict.changes).collect()
}

fn mastery_at(engine: &Engine, student: &str, skill: &str, at: Option<Time>) -> NodeMastery {
    let skills = engine.mastery(student, &Focus { within: None, at }).unwrap();
    skills.into_iter().find(|node| node.node == skill).unwrap()
}

fn mastery(engine: &Engine, student: &str, skill: &str) -> NodeMastery {
    mastery_at(engine, student, skill, None)
}

fn within(node: &str) -> Focus {
    Focus { within: Some(Within::Node(node.into())), at: None }
}

/// Students who learn by practice.
fn learners(students: u32, learning: Learning) -> Simulation {
    Simulation::new(&simulate::Options { students, changing: 0.0, learning: Some(learning), ..Default::default() })
        .unwrap()
}

fn simulation(students: u32, responses: u32, changing: f64) -> Simulation {
    Simulation::new(&simulate::Options { students, responses, changing, ..Default::default() }).unwrap()
}

fn replayed(simulation: &Simulation) -> Engine {
    let engine = engine_on(simulation.skills());
    engine.observe_all(&simulation.responses().collect::<Vec<_>>()).unwrap();
    engine
}

/// The share of `values` that is true.
fn share(values: impl IntoIterator<Item = bool>) -> f64 {
    let values: Vec<bool> = values.into_iter().collect();
    values.iter().filter(|&&value| value).count() as f64 / values.len() as f64
}
