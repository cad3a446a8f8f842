//! A tutor that obeys `next`, on simulated students who learn.

use grainwise::{Engine, simulate::Learning};

use crate::{
    engine_on, learners,
    tutor::{Pupil, Tally, Tutor, pools},
};

/// What the engine and a streak of five make of the same class.
fn taught(learning: Learning) -> (Engine, [Tally; 2]) {
    let simulation = learners(60, learning);
    let (engine, pools) = (engine_on(simulation.skills()), pools(&simulation, 45));
    let teach = |tutor: Tutor| tutor.teach(&mut simulation.learners().map(Pupil::new).collect::<Vec<_>>(), &pools);
    let tallies = [Tutor::Obeying(&engine), Tutor::InARow(5)].map(|tutor| teach(tutor).unwrap());
    let own = tallies[0];
    assert!(own.false_share() <= 0.05 && own.per_skill(own.stuck) <= 0.01 && own.repeats == 0, "{own:?}");
    (engine, tallies)
}

#[test]
fn where_students_transfer_switches_save_practice() {
    let (_, [own, streak]) = taught(Learning::default());
    assert!(own.per_skill(own.skipped) > 0.1 && 3 * own.needless < 2 * streak.needless, "{own:?} {streak:?}");
}

#[test]
fn where_nobody_transfers_hardly_anybody_leaves_the_finest_level() {
    let (engine, [own, _]) = taught(Learning { transfer: 0.0, ..Default::default() });
    let status = engine.status();
    assert!(status.levels[3].students >= 54 && own.per_skill(own.skipped) < 0.01, "{status:?} {own:?}");
}
