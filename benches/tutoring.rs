//! A tutor that obeys `next`, beside tutors that count right answers in a row, on simulated students who learn.
//!
//! `cargo bench --bench tutoring`. The engine starts cold, teaches a pilot class and then a larger one.

#[path = "../tests/support/tutor.rs"]
mod tutor;

use grainwise::{
    Engine, Options, Result,
    simulate::{self, Learning, Simulation},
};
use tutor::{DueTally, Pupil, Tally, Tutor, due_after, pools};

const PILOT: usize = 30;
const STUDENTS: u32 = 230;
const SKILLS: usize = 40;
const REVIEWED_SKILLS: usize = 12;
const WEEKS: usize = 13;
const ABSENCES: [i64; 4] = [1, 7, 30, 90];
const LONGEST_STREAK: usize = 10;

fn simulation(learning: &Learning) -> Result<Simulation> {
    let learning = Some(learning.clone());
    Simulation::new(&simulate::Options { students: STUDENTS, changing: 0.0, learning, ..Default::default() })
}

fn main() -> Result<()> {
    let usual = Learning::default;
    println!(
        "| Students | Class | Problems | Five in a row | False | Stuck | Skipped | Repeats | Needless, to the best streak's |"
    );
    for (name, learning) in [
        ("learn suddenly", Learning { sudden: 1.0, ..usual() }),
        ("learn gradually", Learning { sudden: 0.0, ..usual() }),
        ("either, with no transfer", Learning { transfer: 0.0, ..usual() }),
        ("revise", Learning { start: 1.5, ..usual() }),
        ("guess and slip often", Learning { sudden: 1.0, guess: 0.4, slip: 0.15, ..usual() }),
    ] {
        compare(name, &simulation(&learning)?)?;
    }
    println!("\n| Memory lasts | Pilot has reviewed | Days away | Lapsed | Of those, due | Of the sound, due |");
    for memory_days in [Some(20.0), None] {
        review(&Learning { memory_days, ..usual() })?;
    }
    Ok(())
}

fn compare(name: &str, simulation: &Simulation) -> Result<()> {
    let (engine, pools) = (Engine::in_memory(&Options::with_skills(simulation.skills()))?, pools(simulation, SKILLS));
    for (class, numbers) in [("pilot", 0..PILOT), ("next", PILOT..STUDENTS as usize)] {
        let teach = |tutor: Tutor| {
            let mut pupils: Vec<_> = simulation.learners().map(Pupil::new).collect();
            tutor.teach(&mut pupils[numbers.clone()], &pools)
        };
        let streaks = (1..=LONGEST_STREAK).map(|length| teach(Tutor::InARow(length))).collect::<Result<Vec<_>>>()?;
        let own = teach(Tutor::Obeying(&engine))?;
        println!(
            "| {name} | {class} | {:.1} | {:.1} | {:.1}% | {:.1}% | {:.0}% | {} | {:.2} |",
            own.per_skill(own.problems),
            own.per_skill(streaks[4].problems),
            100.0 * own.false_share(),
            100.0 * own.per_skill(own.stuck),
            100.0 * own.per_skill(own.skipped),
            own.repeats,
            f64::from(own.needless) / least_needless(&streaks, own.false_share()),
        );
    }
    Ok(())
}

/// The fewest needless problems of any streak, or mix of two, with no more false mastery; else those of the longest.
fn least_needless(streaks: &[Tally], false_share: f64) -> f64 {
    let points: Vec<_> = streaks.iter().map(|tally| (tally.false_share(), f64::from(tally.needless))).collect();
    let mixes = points.iter().filter(|safe| safe.0 <= false_share).flat_map(|safe| {
        let risky = points.iter().filter(|risky| risky.0 > false_share);
        risky.map(|risky| safe.1 + (risky.1 - safe.1) * (false_share - safe.0) / (risky.0 - safe.0)).chain([safe.1])
    });
    mixes.fold(points[LONGEST_STREAK - 1].1, f64::min)
}

/// The pilot class comes back each week for a term, and reviews whatever is due.
fn review(learning: &Learning) -> Result<()> {
    let simulation = simulation(learning)?;
    let engine = Engine::in_memory(&Options::with_skills(simulation.skills()))?;
    let (tutor, pools) = (Tutor::Obeying(&engine), pools(&simulation, REVIEWED_SKILLS));
    let mut pupils: Vec<_> = simulation.learners().map(Pupil::new).collect();
    let (pilot, next) = pupils.split_at_mut(PILOT);
    let lasts = learning.memory_days.map_or("for ever".into(), |days| format!("{days} days"));
    let print = |class: &[Pupil], has_reviewed: &str, days: &[i64]| {
        let DueTally { lapsed, lapsed_due, sound, sound_due } = due_after(&engine, class, &pools, days)?;
        let share = |part: u32, all: u32| (100 * part).checked_div(all).map_or("-".into(), |share| format!("{share}%"));
        let [lapsed, found, needless] =
            [share(lapsed, lapsed + sound), share(lapsed_due, lapsed), share(sound_due, sound)];
        println!("| {lasts} | {has_reviewed} | {days:?} | {lapsed} | {found} | {needless} |");
        Result::<()>::Ok(())
    };
    tutor.teach(pilot, &pools)?;
    print(pilot, "no", &[30])?;
    for _ in 0..WEEKS {
        pilot.iter_mut().for_each(|pupil| pupil.stay_away(7));
        tutor.teach(pilot, &pools)?;
    }
    tutor.teach(next, &pools)?;
    ABSENCES.chunks(1).chain([&ABSENCES[..]]).try_for_each(|days| print(next, "yes", days))
}
