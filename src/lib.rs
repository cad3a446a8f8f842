//! A live student model for tutoring systems.

#![warn(missing_docs)]

mod batch;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod config;
mod curriculum;
mod daemon;
mod engine;
mod error;
#[cfg(feature = "http")]
mod http;
mod model;
mod names;
#[cfg(feature = "report")]
pub mod report;
mod response;
pub mod simulate;
pub mod source;
mod store;
pub mod study;
mod tables;
mod time;

pub use config::{
    Config, DaemonSettings, DateOrder, Format, HttpSettings, InputSettings, LogFormat, MasterySettings, ModelSettings,
    Preset, StoreSettings, TimeUnit,
};
pub use curriculum::{MAX_LEVELS, OVERALL};
pub use daemon::{Activity, Daemon, DaemonOptions, Receipt, Sender, StatusLog};
pub use engine::{
    Change, ChangeKind, Changes, Cursor, Difference, Engine, Erasure, Export, Focus, Glimpse, LevelStatus, Options,
    Outcome, PastResponse, Replay, ReplayOptions, Settings, Status, Summary, TimelinePoint, Verdict,
};
pub use error::{BadRow, Error, Result};
#[cfg(feature = "http")]
pub use http::{HttpServer, Tokens};
pub use model::{
    Ability, Action, Advice, Blame, CalibrationBin, ClassGrid, CurvePoint, EvaluationReport, Excused, Forecast,
    GridCell, GridRow, GridSkill, ItemPrediction, LevelChance, LevelFit, MasteryStatus, NeedsHelp, NodeMastery,
    ParameterRow, Parameters, PredictorReport, Profile, Reteach, Scores, SkillFeedback, Suggestion, Within,
};
pub use response::{MAX_ID_BYTES, MAX_NAME_BYTES, MAX_SKILLS_PER_ITEM, Response, Tag};
pub use store::FORMAT_VERSION;
pub use tables::{ExamItem, SkillsRow, SkillsTable, StudentsRow, StudentsTable};
pub use time::Time;
