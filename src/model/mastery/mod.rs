//! From beliefs to decisions: statuses, progress, excusal by transfer, and review.

mod bars;
mod excusal;
mod judge;
mod reason;

pub(crate) use self::judge::Answered;
pub use self::reason::Reason;
