//! Requests and their replies, with the scope and limits that they share. The command line, the control socket,
//! HTTP and Python only translate to and from these.

mod analysis;
mod classes;
mod confinement;
mod corrections;
mod courses;
mod decisions;
mod envelope;
mod forecasts;
mod limits;
mod logs;
mod page;
mod queries;
mod request;
mod scope;
mod setup;
mod state;
mod students;
pub(crate) mod text;
mod validation;

pub(crate) use self::{
    analysis::{Analysis, RuleChoices, RunFit, RunStudy, Wanted},
    classes::{ClassAccess, EditClass, ListClasses, ListStudents, SetClasses},
    confinement::Confinement,
    corrections::{
        Backup, Erase, ImportParameters, Imported, ListErasable, Reconfigure, ResetItem, SetFrozen, SetPin,
        VoidResponse, Voided,
    },
    courses::{CourseSummary, ListCourses, OpenCourse, in_course},
    decisions::{AcceptPlacement, MergeStudents, Placed, ResetStudent, SetOverride},
    envelope::Envelope,
    forecasts::{forecast_table, warn_of_unknown_items},
    limits::Limits,
    logs::{LevelReport, ReplayReport, read_logs, replay_for_analysis, responses_of, tell_of_exceptions},
    page::{GetPage, ServePage, ServedPage},
    queries::{Advised, Blamed, Forecasted, GetBlame, GetClass, GetDue, GetForecast, GetNext, Predict, Predicted},
    request::{Api, Request, answer_as_owner},
    scope::{Scope, Who},
    setup::{Choices, Setup},
    state::{Check, ExportTable, GetChanges, GetSettings, GetStatus},
    students::{GetMastery, GetProfile, GetResponses, IsNew, StudentHistory},
    validation::{FoldChoice, Validate},
};
