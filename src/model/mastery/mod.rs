//! From beliefs to decisions: statuses, progress, excusal by transfer, and review.

mod bars;
mod decisions;
mod excusal;
mod judge;
mod reason;

pub use self::reason::Reason;
pub(crate) use self::{decisions::Decision, judge::Answered};
