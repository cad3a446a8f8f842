//! Replays a log in memory, and prints how well each level predicted it.
//! Run it with `cargo run --example replay -- fixtures/events.csv fixtures/skills.csv`.

use std::path::PathBuf;

use grainwise::{Engine, InputSettings, Options, ReplayOptions, Result, Time, source::Reader};

fn main() -> Result<()> {
    let argument = |place, default: &str| std::env::args_os().nth(place).map_or_else(|| default.into(), PathBuf::from);
    let reader = Reader::new(&InputSettings::default(), &[], Time::now());
    let log = reader.read_log(&argument(1, "fixtures/events.csv"))?;
    let engine = Engine::in_memory(&Options::with_skills(reader.read_skills(&argument(2, "fixtures/skills.csv"))?))?;

    let replay = engine.replay(vec![log], ReplayOptions::default())?;
    println!("{} responses, {} switches", replay.summary.applied, replay.switches);
    for (level, fixed) in engine.status().levels.iter().zip(&replay.evaluation.fixed) {
        println!("{:>10}: log loss {:.4}, {} students", level.name, fixed.scores.log_loss, level.students);
    }
    println!("{:>10}: log loss {:.4}", "blend", replay.evaluation.blend.scores.log_loss);
    Ok(())
}
