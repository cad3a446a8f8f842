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
mod conclusion;
mod exam;
mod fit;
mod groups;
mod mixed;
mod options;
mod roll;
mod sample;
mod significance;
mod summary;
mod tidy;
mod tree;

pub use self::{
    analysis::{Group, Study},
    bottom_up::{Agreement, BestLevel, LevelTree},
    exam::{Comparison, ExamError, StudentForecasts},
    fit::{Fit, SkillEffects, StudentEffects, fit},
    mixed::{Doubt, Effects, Ending, Stop},
    options::StudyOptions,
    sample::{Clock, Rules},
    significance::PairedTest,
    tidy::CsvFile,
    tree::{Attribute, Examples, Tree, TreeNode},
};
pub(crate) use self::{fit::fit_history, summary::TextTable, tidy::Tidy};
