//! Requests and their replies, with the scope and limits that they share. The command line, the control socket and
//! HTTP only translate to and from these.

mod analysis;
mod classes;
mod confinement;
mod corrections;
mod courses;
mod decisions;
mod envelope;
mod limits;
mod page;
mod queries;
mod request;
mod scope;
mod state;
mod students;

pub(crate) use self::{
    analysis::{Analysis, RuleChoices, RunFit, RunStudy, Wanted},
    classes::{ClassAccess, EditClass, ListClasses, ListStudents, SetClasses},
    confinement::Confinement,
    corrections::{Backup, Erase, ListErasable, Reconfigure, ResetItem, SetFrozen, SetPin, VoidResponse, Voided},
    courses::{CourseSummary, ListCourses, OpenCourse},
    decisions::{AcceptPlacement, MergeStudents, Placed, ResetStudent, SetOverride},
    envelope::Envelope,
    limits::Limits,
    page::{GetPage, ServePage, ServedPage},
    queries::{Advised, Blamed, Forecasted, GetBlame, GetClass, GetDue, GetForecast, GetNext, Predict, Predicted},
    request::{Api, Request},
    scope::{Scope, Who},
    state::{Check, ExportTable, GetChanges, GetSettings, GetStatus},
    students::{GetMastery, GetProfile, GetResponses, IsNew, StudentHistory},
};
