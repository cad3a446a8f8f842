//! What is learned about one student.

mod ceilings;
mod effects;
mod learner;
mod stages;
mod status;

pub use self::status::{MasteryStatus, Override};
pub(crate) use self::{
    effects::{Ageing, Root},
    learner::{Learner, StudentClock, Trace, even_fit},
    stages::{LONGEST_RUN, Run, Runs, StoredStages},
    status::Beginning,
};
