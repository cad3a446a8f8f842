//! The batch analysis of Feng and Beck (2009): their mixed-effects model at any level, exam forecasts from it, and
//! which level suits which students. `docs/study.md` walks through it.
//!
//! ```
//! use grainwise::{Engine, Options, simulate, study};
//!
//! let class = simulate::Simulation::new(&simulate::Options { students: 12, responses: 60, ..Default::default() })?;
//! let engine = Engine::in_memory(&Options::with_skills(class.skills()))?;
//! engine.observe_all(&class.responses().collect::<Vec<_>>())?;
//!
//! let fit = study::fit(&engine, Some("strand"), study::Rules::default())?;
//! assert!(fit.converged);
//! assert_eq!((fit.skills.len(), fit.students.len()), (5, 12));
//! # Ok::<(), grainwise::Error>(())
//! ```

mod analysis;
mod bottom_up;
mod exam;
mod fit;
mod groups;
mod mixed;
mod roll;
mod sample;
mod significance;
#[cfg(feature = "report")]
mod summary;
mod tidy;
mod tree;

#[cfg(feature = "report")]
pub(crate) use self::summary::TextTable;
pub use self::{
    analysis::{Group, Study, StudyOptions},
    bottom_up::{Agreement, BestLevel, LevelTree},
    exam::{Comparison, ExamError, StudentForecasts},
    fit::{Fit, SkillEffects, StudentEffects},
    mixed::{Doubt, Effects, Ending, Stop},
    sample::{Clock, Rules},
    significance::PairedTest,
    tidy::CsvFile,
    tree::{Attribute, Examples, Tree, TreeNode},
};
use crate::{Engine, Result, engine::ResponseLog};

/// Fits the paper's model to every response that an engine holds, at a level or else at the finest.
pub fn fit(engine: &Engine, level: Option<&str>, rules: Rules) -> Result<Fit> {
    fit_history(engine.history()?, level, rules)
}

pub(crate) fn fit_history(history: ResponseLog, level: Option<&str>, rules: Rules) -> Result<Fit> {
    let depth = level.map_or(Ok(history.curriculum.finest()), |level| history.curriculum.require_level(level))?;
    let sample = sample::Sample::new(history, rules)?;
    Ok(Fit::of(&sample, depth, &sample.students()))
}
