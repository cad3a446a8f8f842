//! Reading logs and tables as people have them.
//!
//! ```
//! use grainwise::{InputSettings, Time, source::Reader};
//!
//! let reader = Reader::new(&InputSettings::default(), &[], Time::now());
//! let log = reader.parse_log("week1.csv", b"user_id;problem_id;is_correct\ns001;q1;TRUE\n")?;
//! assert_eq!((log.len(), log.rejected.len()), (1, 0));
//! # Ok::<(), grainwise::Error>(())
//! ```

mod contract;
mod inbox;

pub(crate) use self::{
    contract::{Delivery, Sink, Source},
    inbox::Inbox,
};
pub use crate::{
    input::{Reader, expand},
    types::{Log, Parsed, spreadsheet},
};
