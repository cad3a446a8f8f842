//! Finding out what a new student knows.

use grainwise::{Action, Focus, MasteryStatus, NextOptions, Reason};

use crate::{
    course, engine_on, mastery, practise,
    syllabus::{Background, Shape, Syllabus},
    table,
};

fn placing(most: u32) -> NextOptions {
    NextOptions { placement: Some(most), ..NextOptions::default() }
}

#[test]
fn thirty_items_sort_most_of_a_hundred_skills_right() {
    for (shape, background) in [(Shape::Web, Background::Wandering), (Shape::Tree, Background::Beginning)] {
        let course = Syllabus::new(shape, 100, 1).sorted();
        let (engine, mut right) = (course.engine(&["requires"]).unwrap(), 0.0);
        for mut student in course.students(0..8, background) {
            let placement = student.take_placement(&engine).unwrap();
            assert!(placement.done && placement.asked == student.problems && student.problems <= 30);
            right += student.agreement(placement.known.iter().map(|known| &known.skill)) / 8.0;
        }
        assert!(right >= 0.85, "{shape:?} {right}");
    }
}

#[test]
fn it_asks_each_item_once_and_no_more_than_it_may() {
    let (engine, mut asked) = (engine_on(course()), Vec::new());
    while let Some(first) = engine.next("s1", &Focus::default(), &placing(4)).unwrap().items.first() {
        assert!(!asked.contains(&first.item));
        engine.observe(&grainwise::Response::new("s1", &first.item, asked.len() % 2 == 0)).unwrap();
        asked.push(first.item.clone());
    }
    assert_eq!(asked.len(), 4);
    assert_eq!(engine.next("s1", &Focus::default(), &placing(5)).unwrap().advice.next[0].action, Action::Place);
}

#[test]
fn an_accepted_placement_excuses_what_a_known_skill_rests_on_until_it_is_failed() {
    let rows = |skill: usize| {
        (0..10).map(move |n| {
            format!(
                "k{skill}-{n},k{skill},{}",
                skill.checked_sub(1).map_or(String::new(), |before| format!("k{before}"))
            )
        })
    };
    let engine = engine_on(table(&["skill", "requires"], (0..8).flat_map(rows)));
    practise(&engine, "s1", "k4", "1111");
    practise(&engine, "s1", "k5", "000");
    assert_eq!(engine.accept_placement("s1", None).unwrap()[..4], ["k0", "k1", "k2", "k3"]);
    assert_eq!(engine.advice("s1", &Focus::default(), 1).unwrap().next[0].skill, "k5");
    let placed = mastery(&engine, "s1", "k1");
    assert_eq!((placed.status, placed.reason, placed.due_for_review), (MasteryStatus::Excused, Reason::Placed, false));
    practise(&engine, "s1", "k1", "0");
    assert!(!mastery(&engine, "s1", "k1").mastered && mastery(&engine, "s1", "k2").mastered);
}
