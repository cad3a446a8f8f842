//! From beliefs to decisions: statuses, progress, excusal by transfer, and review.

mod bars;
mod excusal;
mod judge;
mod reason;
mod status;

pub(super) use self::{
    bars::Bars,
    excusal::Excusals,
    judge::Answered,
    status::{LIKELY, Rule},
};
pub use self::{reason::Reason, status::MasteryStatus};
