//! A small tutor backend that embeds the engine: it picks each item, posts the answer, and stops at mastery.
//! Its three students are simulated. Run it with `cargo run --example tutor`.

use grainwise::{
    Daemon, DaemonOptions, Engine, Focus, NextOptions, Options, Response, Result, Sender, SkillsRow, SkillsTable,
};
use rand::{RngExt, SeedableRng};

const SKILLS: [&str; 3] = ["equivalent-fractions", "add-fractions", "multiply-fractions"];
const MOST_TURNS: u32 = 200;

fn main() -> Result<()> {
    // `Engine::open(directory, ..)` would make every acknowledged response durable.
    let daemon = Daemon::start(Engine::in_memory(&Options::with_skills(course()))?, DaemonOptions::default())?;
    std::thread::scope(|scope| {
        let (engine, sender) = (daemon.engine(), daemon.sender());
        let sessions = [("s001", 0.9), ("s002", 0.6), ("s003", 0.3)].map(|(student, skill)| {
            let sender = sender.clone();
            scope.spawn(move || session(engine, &sender, student, skill))
        });
        sessions.into_iter().try_for_each(|session| session.join().expect("a session does not panic"))
    })?;
    daemon.stop()
}

fn course() -> SkillsTable {
    let row = |skill: &str, n| SkillsRow { item: format!("{skill}-{n}"), nodes: vec![skill.into()], scaffold_of: None };
    let rows = SKILLS.iter().flat_map(|skill| (1..=20).map(move |n| row(skill, n))).collect();
    SkillsTable { levels: vec!["skill".into()], rows }
}

/// `chance` is how often the simulated student is right at first; it grows with practice.
fn session(engine: &Engine, sender: &Sender, student: &str, mut chance: f64) -> Result<()> {
    let mut random = rand_pcg::Pcg64::seed_from_u64(chance.to_bits());
    let one_item = NextOptions { items: 1, ..NextOptions::default() };
    for turn in 0..MOST_TURNS {
        let Some(next) = engine.next(student, &Focus::default(), &one_item)?.items.pop() else {
            println!("{student} has mastered the unit after {turn} responses");
            return Ok(());
        };
        // With an id, sending again after a timeout or a crash is safe.
        let response = Response::new(student, next.item, random.random_bool(chance)).with_id(format!("turn-{turn}"));
        for verdict in sender.send(vec![response])?.wait()? {
            verdict.changes.iter().for_each(|change| println!("  {change}"));
        }
        chance += 0.03 * (0.97 - chance);
    }
    println!("{student} still has {} skills to practise", engine.advice(student, &Focus::default(), 0)?.remaining);
    Ok(())
}
