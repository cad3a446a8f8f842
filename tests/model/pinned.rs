//! The model's numbers, to the bit. Stored estimates are only right for the model that made them, so whoever changes
//! a number here also raises `ESTIMATES_VERSION` in `src/store/estimates/generations.rs`.

use grainwise::{
    Engine, Options, Preset,
    simulate::{self, Simulation},
};

use crate::support;

/// The log loss, one student's last prediction and ability, and a hash of every export.
fn figures(preset: Preset) -> String {
    let options = simulate::Options { students: 20, responses: 400, paper_shaped: true, ..Default::default() };
    let simulation = Simulation::new(&options).unwrap();
    let engine = Engine::in_memory(&Options { preset: Some(preset), ..Options::with_skills(simulation.skills()) });
    let engine = engine.unwrap();
    let verdicts = engine.observe_all(&simulation.responses().collect::<Vec<_>>()).unwrap();
    format!(
        "log loss {:.6}, last p {}, ability {}, exports {:016x}",
        engine.status().log_loss.unwrap(),
        verdicts.last().unwrap().p_correct.unwrap(),
        engine.student("s020", None).unwrap().ability.mean,
        xxhash_rust::xxh3::xxh3_64(support::exports(&engine).as_bytes())
    )
}

#[test]
fn the_default_model_gives_the_numbers_of_this_version() {
    assert_eq!(
        figures(Preset::Default),
        "log loss 0.600255, last p 0.5877136, ability 0.3319596, exports 3eb43773967d6c70"
    );
}

#[test]
fn the_papers_preset_gives_the_numbers_of_this_version() {
    assert_eq!(
        figures(Preset::Paper),
        "log loss 0.670729, last p 0.89923215, ability 0.44826594, exports 02455dea33fd864b"
    );
}
