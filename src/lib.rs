//! A live student model for tutoring systems.
//!
//! A [`Response`] is one answer by a *student* to an *item*. A *level* is a grain size, and [`OVERALL`], the coarsest,
//! always exists. A *node* is a named part of a level, and a *skill* is a node of the finest. The [`Engine`] predicts
//! each response, makes it durable, learns it, and tracks each student's mastery at the level that has predicted them
//! best.
//!
//! ```
//! use grainwise::{Engine, Focus, Options, Response};
//!
//! let engine = Engine::in_memory(&Options::default())?;
//! for n in 0..30 {
//!     engine.observe(&Response::new("s-17", format!("q{n}"), true).with_skill("fractions"))?;
//! }
//! assert!(engine.mastery("s-17", &Focus::default())?[0].mastered);
//! # Ok::<(), grainwise::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Take responses from many threads, or from a watched directory | [`Daemon`] |
//! | Read logs and tables as people have them | [`source::Reader`], then [`Engine::replay`] |
//! | Decide what to do next | [`Engine::next`], [`Engine::due`], [`Engine::class`], [`Engine::forecast`] |
//! | Follow switches and mastery | [`Engine::changes`] |
//! | Make simulated students | [`simulate`] |
//!
//! The default features are `cli`, `http` (the server) and `report` (the HTML page). An embedding backend needs none.
//! `kafka` lets a daemon be [a replica of a topic](KafkaSettings), and `python` builds the Python package.

#![warn(missing_docs)]
// The full build shows what is unused. A smaller one keeps what only a front end calls.
#![cfg_attr(
    not(all(feature = "cli", feature = "http", feature = "kafka", feature = "python")),
    allow(dead_code, unused_imports)
)]

#[cfg(feature = "report")]
mod api;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod config;
mod curriculum;
mod daemon;
mod engine;
mod evaluation;
#[cfg(feature = "http")]
mod http;
mod input;
mod model;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "report")]
pub mod report;
pub mod simulate;
pub mod source;
mod store;
pub mod study;
mod types;
mod validation;

pub use config::{
    Config, CourseConfig, DaemonSettings, DateOrder, Format, HttpSettings, InputSettings, KafkaClientSettings,
    KafkaSettings, LogFormat, MasterySettings, ModelSettings, Preset, SkillRows, StoreSettings, TimeUnit,
};
pub use curriculum::{MAX_LEVELS, OVERALL};
pub use daemon::{CourseSources, Daemon, DaemonOptions, Receipt, Sender, StatusLog};
pub use engine::{
    Change, ChangeFilter, ChangeKind, Changes, Cursor, Difference, Engine, Erasure, Export, Focus, LaterErasures,
    LevelStatus, ListedStudent, Merge, Options, PastResponse, Repair, Replay, ReplayOptions, ReplicaStatus, Settings,
    Status, StudentPage, TimelinePoint, TrajectoryPoint, Verdict,
};
pub use evaluation::{CalibrationBin, EvaluationReport, Excused, HeldSwitches, PredictorReport, Scores};
#[cfg(feature = "http")]
pub use http::{HttpServer, Tokens};
pub use model::{
    Ability, Action, Advice, Blame, ClassGrid, Forecast, GridCell, GridRow, GridSkill, ItemPrediction, LevelChance,
    LevelFit, MasteryStatus, NeedsHelp, Next, NextOptions, NodeMastery, Override, PLACEMENT_ITEMS, ParameterRow,
    Parameters, PlacedSkill, Placement, Profile, Reason, Reteach, Review, Reviews, SkillFeedback, Suggestion, Within,
};
pub use store::FORMAT_VERSION;
pub use types::{
    Activity, Ambiguity, BadRow, Class, Detail, Error, ExamItem, Invalid, MAX_ID_BYTES, MAX_NAME_BYTES,
    MAX_SKILLS_PER_ITEM, Missing, Outcome, Response, Result, SkillsRow, SkillsTable, StudentsRow, StudentsTable,
    Summary, Tag, TaggedItem, Time, Unreadable,
};

/// Runs the manual's Rust example as a test.
#[cfg(doctest)]
#[doc = include_str!("../docs/integrating.md")]
struct Manual;
