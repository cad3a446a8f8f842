//! `next` under prerequisites.

use grainwise::{Action, Engine, Focus, NextOptions, Override, SkillsTable, Time};

use crate::{
    START, engine_on, practise,
    syllabus::{Background, Order, Shape, Syllabus},
    table, within,
};

/// `c` needs `b`, which needs `a`. The table lists them backwards.
fn chain() -> SkillsTable {
    let rows = |(skill, requires)| (0..10).map(move |n| format!("{skill}-{n},{skill},{requires}"));
    table(&["skill", "requires"], [("c", "b"), ("b", "a"), ("a", "")].into_iter().flat_map(rows))
}

fn steps(engine: &Engine, focus: &Focus) -> Vec<(String, Action, Option<String>)> {
    let next = engine.next("s1", focus, &NextOptions::default()).unwrap();
    assert_eq!(next.items.first().map(|first| &first.skills[0]), next.advice.next.first().map(|first| &first.skill));
    next.advice.next.into_iter().map(|step| (step.skill, step.action, step.needed_for)).collect()
}

fn master(engine: &Engine, skill: &str) {
    while !crate::mastery(engine, "s1", skill).mastered {
        practise(engine, "s1", skill, "1");
    }
}

#[test]
fn no_skill_is_started_before_its_prerequisites_even_if_those_lie_outside_the_unit() {
    let engine = engine_on(chain());
    for skill in ["a", "b"] {
        assert_eq!(steps(&engine, &Focus::default()), [(skill.into(), Action::Start, None)]);
        assert_eq!(steps(&engine, &within("c")), [(skill.into(), Action::Start, Some("c".into()))]);
        master(&engine, skill);
    }
    assert_eq!(steps(&engine, &within("c")), [("c".into(), Action::Start, None)]);
}

#[test]
fn a_tutors_own_candidates_come_last_while_they_are_locked() {
    let options = NextOptions { candidates: Some(["c-0", "b-0", "a-0"].map(Into::into).into()), ..Default::default() };
    assert_eq!(engine_on(chain()).next("s1", &Focus::default(), &options).unwrap().items[0].item, "a-0");
}

#[test]
fn a_struggle_leads_back_to_a_shaky_prerequisite_until_that_is_sure() {
    let engine = engine_on(chain());
    master(&engine, "a");
    practise(&engine, "s1", "b", "0000000000");
    assert_eq!(steps(&engine, &within("b")), [("b".into(), Action::Help, None)]);
    let faded = Focus { at: Some(Time(START + 12 * Time::DAY)), ..within("b") };
    assert_eq!(steps(&engine, &faded)[0], ("a".into(), Action::StepBack, Some("b".into())));
    practise(&engine, "s1", "a", "0");
    assert_eq!(steps(&engine, &within("b"))[0], ("a".into(), Action::StepBack, Some("b".into())));
    practise(&engine, "s1", "a", "11111111");
    assert_eq!(steps(&engine, &within("b")), [("b".into(), Action::Help, None)]);
}

#[test]
fn an_override_opens_the_way_and_is_not_doubted() {
    let engine = engine_on(chain());
    engine.set_override("s1", "a", Some(Override::Mastered)).unwrap();
    practise(&engine, "s1", "b", "0000000000");
    assert_eq!(steps(&engine, &Focus::default()), [("b".into(), Action::Help, None)]);
}

#[test]
fn following_next_finishes_in_fewer_problems_than_a_shuffled_table() {
    for shape in [Shape::Chains, Shape::Web] {
        let course = Syllabus::new(shape, 20, 1);
        let [next, table] = [(Order::Next, &["requires"][..]), (Order::Table, &[])].map(|(order, columns)| {
            order.teach(&course.engine(columns).unwrap(), &mut course.students(0..15, Background::Nothing)).unwrap()
        });
        assert!(next.unfinished == 0 && 4 * next.problems < 3 * table.problems, "{next:?} {table:?}");
    }
}
