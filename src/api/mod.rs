//! Requests and their replies, with the scope and limits that they share. The command line, the control socket and
//! HTTP only translate to and from these.

mod analysis;
mod classes;
mod corrections;
mod envelope;
mod limits;
mod request;
mod scope;
mod state;
mod students;

pub(crate) use self::{
    analysis::{Analysis, RuleChoices, RunFit, RunStudy, Wanted},
    classes::{Advised, Blamed, Forecasted, GetBlame, GetClass, GetDue, GetForecast, GetNext, Predict, Predicted},
    corrections::{Backup, Erase, ListErasable, Reconfigure, ResetItem, SetFrozen, SetPin, VoidResponse, Voided},
    envelope::Envelope,
    limits::Limits,
    request::{Api, Request},
    scope::Scope,
    state::{Check, ExportTable, GetChanges, GetPage, GetSettings, GetStatus},
    students::{GetMastery, GetProfile, GetResponses, IsNew, StudentHistory},
};
