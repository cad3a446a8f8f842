//! Freezing parameters, and starting from another deployment's.

use grainwise::{Engine, Options, ParameterRow, Preset};

use crate::{course, engine_on, mastery, practise, replayed, simulation, taught_course};

#[test]
fn frozen_parameters_stay_while_students_go_on_being_learned() {
    let engine = taught_course();
    engine.freeze(true).unwrap();
    let (parameters, before) = (engine.parameters(), mastery(&engine, "s", "a0").p);
    practise(&engine, "s", "a0", "0000000");
    assert!(engine.parameters() == parameters && mastery(&engine, "s", "a0").p < before);
    engine.freeze(false).unwrap();
    practise(&engine, "s", "a0", "0");
    assert_ne!(engine.parameters(), parameters);
}

#[test]
fn a_new_deployment_goes_on_exactly_as_the_old_one_would() {
    let simulation = simulation(20, 200, 0.0);
    let (old, new) = (replayed(&simulation), engine_on(simulation.skills()));
    let parameters = old.parameters();
    assert!(!serde_json::to_string(&parameters).unwrap().contains("s001"));
    new.import_parameters(&parameters).unwrap();
    let renamed = simulation
        .responses()
        .take(500)
        .map(|response| grainwise::Response { student: format!("new-{}", response.student), ..response });
    let responses: Vec<_> = renamed.collect();
    let [old, new] = [old, new].map(|engine| {
        let verdicts = engine.observe_all(&responses).unwrap();
        (verdicts.iter().map(|verdict| verdict.p_correct).collect::<Vec<_>>(), engine.parameters())
    });
    assert!(old == new);
}

#[test]
fn parameters_that_do_not_fit_are_refused_by_row_and_change_nothing() {
    let sound = taught_course().parameters();
    let at = sound.rows.iter().position(|row| row.term == "intercept").unwrap();
    let damages: [fn(&mut ParameterRow); 4] = [
        |row| row.term = "charm".into(),
        |row| row.level = "chapter".into(),
        |row| row.mean = f32::NAN,
        |row| row.variance = -1.0,
    ];
    let engine = engine_on(course());
    for damage in damages {
        let mut parameters = sound.clone();
        damage(&mut parameters.rows[at]);
        let message = engine.import_parameters(&parameters).unwrap_err().to_string();
        assert!(message.starts_with(&format!("row {} of the parameters", at + 1)), "{message}");
    }
    assert_eq!(engine.parameters().rows, []);
    let paper = Engine::in_memory(&Options { preset: Some(Preset::Paper), ..Options::with_skills(course()) }).unwrap();
    assert!(paper.import_parameters(&sound).unwrap_err().to_string().contains("preset"));
}

#[test]
fn a_reset_item_is_learned_afresh() {
    let engine = taught_course();
    let rows_of = |item: &str| engine.parameters().rows.iter().filter(|row| row.name == item).count();
    engine.reset_item("a0-1").unwrap();
    assert!(rows_of("a0-1") == 0 && rows_of("a0-2") > 0);
}
