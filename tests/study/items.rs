//! The table of items.

use grainwise::{Engine, Export, Options, Response};
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_distr::StandardNormal;
use serde::Deserialize;

use crate::support::export;

#[derive(Deserialize)]
struct Item {
    item: String,
    skills: String,
    students: u64,
    responses: u64,
    right: u64,
    difficulty: Option<f64>,
    difficulty_se: Option<f64>,
    discrimination: Option<f64>,
    discrimination_se: Option<f64>,
}

fn items(engine: &Engine) -> Vec<Item> {
    let table = export(engine, Export::Items);
    csv::Reader::from_reader(table.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn the_errors_cover_the_difficulties_and_discriminations_of_simulated_items() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    let mut normals = |count| (0..count).map(|_| random.sample(StandardNormal)).collect::<Vec<f64>>();
    let (difficulties, abilities) = (normals(100), normals(300));
    let discriminations: Vec<f64> = normals(100).iter().map(|z| (0.3 * z).exp()).collect();
    let mean_ability = abilities.iter().sum::<f64>() / 300.0;
    let (engine, mut order) = (Engine::in_memory(&Options::default()).unwrap(), Vec::from_iter(0..100));
    for (student, ability) in abilities.iter().enumerate() {
        order.shuffle(&mut random);
        let answer = |&item: &usize| {
            let logit = discriminations[item] * (ability - mean_ability) - difficulties[item];
            Response::new(student.to_string(), format!("{item:02}"), random.random_bool(1.0 / (1.0 + (-logit).exp())))
        };
        engine.observe_all(&order.iter().map(answer).collect::<Vec<_>>()).unwrap();
    }
    let items = items(&engine);
    let assert_covers = |truths: &[f64], estimate: fn(&Item) -> Option<(f64, f64)>| {
        let misses = items
            .iter()
            .map(|item| estimate(item).unwrap())
            .zip(truths)
            .map(|((value, se), truth)| ((value - truth) / se).powi(2));
        let spread = (misses.sum::<f64>() / 100.0).sqrt();
        assert!((0.7..1.3).contains(&spread), "the misses are {spread} standard errors");
    };
    assert_covers(&difficulties, |item| item.difficulty.zip(item.difficulty_se));
    assert_covers(&discriminations, |item| item.discrimination.zip(item.discrimination_se));
    assert!(items.iter().all(|item| item.difficulty_se < Some(0.4) && item.discrimination_se < Some(0.4)));
}

#[test]
fn the_counts_leave_out_what_was_voided_or_erased_and_a_reset_item_has_no_estimates() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    for (id, (student, item, correct)) in [
        ("a", "q1", true),
        ("a", "q1", true),
        ("b", "q1", false),
        ("c", "q1", true),
        ("c", "q2", true),
        ("a", "q3", true),
    ]
    .into_iter()
    .enumerate()
    {
        engine
            .observe(&Response::new(student, item, correct).with_id(id.to_string()).with_skill("b").with_skill("a"))
            .unwrap();
    }
    let counts =
        || items(&engine).into_iter().map(|row| (row.item, row.students, row.responses, row.right)).collect::<Vec<_>>();
    assert_eq!(counts()[..2], [("q1".into(), 3, 4, 3), ("q2".into(), 1, 1, 1)]);
    engine.void("b", "2").unwrap();
    engine.erase(&["c"]).unwrap();
    engine.reset_item("q3").unwrap();
    assert_eq!(counts(), [("q1".into(), 1, 2, 2), ("q3".into(), 1, 1, 1)]);
    let [answered, reset] = &items(&engine)[..] else { panic!() };
    assert!(answered.skills == "a~~b" && answered.difficulty.is_some_and(f64::is_finite) && reset.difficulty.is_none());
}
