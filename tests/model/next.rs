//! The items that `next` serves.

use std::collections::{HashMap, HashSet};

use grainwise::{Engine, Focus, NextOptions, Response};

use crate::{engine_on, practise, table, taught_course, within};

/// Serves what `next` says, and gets each one wrong.
fn served(engine: &Engine, student: &str, focus: &Focus, options: &NextOptions, count: usize) -> Vec<String> {
    let serve = |_| {
        let item = engine.next(student, focus, options).unwrap().items.remove(0).item;
        engine.observe(&Response::new(student, &item, false)).unwrap();
        item
    };
    (0..count).map(serve).collect()
}

#[test]
fn unseen_items_come_first_and_none_comes_again_soon() {
    for target in [None, Some(0.7)] {
        let options = NextOptions { target, ..Default::default() };
        let items = served(&taught_course(), "s", &within("a1"), &options, 40);
        let different = |items: &[String]| items.iter().collect::<HashSet<_>>().len();
        assert!(different(&items[..10]) == 10 && items.windows(9).all(|run| different(run) == 9), "{items:?}");
    }
}

#[test]
fn every_item_of_a_pool_is_served_first_to_weak_and_strong_students_alike() {
    let engine = taught_course();
    let mut firsts: HashMap<String, [u32; 2]> = HashMap::new();
    for (number, student) in (0..600).map(|number| (number, format!("s{number}"))) {
        practise(&engine, &student, "b0", ["000000", "111111"][number % 2]);
        let first = engine.next(&student, &within("a1"), &NextOptions::default()).unwrap().items.remove(0);
        firsts.entry(first.item).or_default()[number % 2] += 1;
    }
    assert!(firsts.len() == 10 && firsts.values().flatten().all(|count| (15..=45).contains(count)), "{firsts:?}");
}

#[test]
fn items_belong_to_the_listed_skills_and_name_them() {
    let engine = taught_course();
    let next =
        engine.next("s", &Focus::default(), &NextOptions { skills: 2, items: 99, ..Default::default() }).unwrap();
    let is_listed = |skill: &String| next.advice.next.iter().any(|step| &step.skill == skill);
    assert!(
        next.advice.next.len() == 2
            && next.items.len() >= 20
            && next.items[0].skills.contains(&next.advice.next[0].skill)
    );
    assert!(next.items.iter().all(|item| item.skills.iter().any(is_listed)), "{next:?}");
    assert_eq!(engine.predict("s", &["both-1"], None).unwrap()[0].skills, ["a0", "b0"]);
}

#[test]
fn excluded_items_are_never_served_and_a_skill_without_others_goes_last() {
    let engine = taught_course();
    practise(&engine, "s", "a1", "110");
    let exclude: Vec<_> = (0..10).map(|n| format!("a1-{n}")).chain(["a2-3".into()]).collect();
    let options = NextOptions { exclude: exclude.clone(), items: 99, ..Default::default() };
    let next = engine.next("s", &within("a"), &options).unwrap();
    assert!(next.items.len() == 29 && next.items.iter().all(|item| !exclude.contains(&item.item)));
    assert_eq!(next.advice.next[2].skill, "a1");
    let given = NextOptions { candidates: Some(vec!["a2-3".into(), "a2-4".into()]), ..options };
    assert_eq!(served(&engine, "s", &within("a"), &given, 2), ["a2-4", "a2-4"]);
}

#[test]
fn skills_with_one_item_take_turns() {
    let engine = engine_on(table(&["skill"], (0..5).map(|n| format!("q{n},k{n}"))));
    let items = served(&engine, "s", &Focus::default(), &NextOptions::default(), 30);
    assert!(items.windows(4).all(|run| run.iter().collect::<HashSet<_>>().len() == 4), "{items:?}");
}
