//! Plain data that every layer shares: responses, batches, names, times, tables and errors.

mod activity;
mod annotation;
mod bad_row;
mod batch;
mod clock;
mod continuation;
mod error;
mod fingerprint;
mod ids;
mod log;
mod messages;
mod names;
mod numbering;
mod omissions;
mod prefetch;
pub(crate) mod progress;
mod response;
mod shard;
pub mod spreadsheet;
mod submission;
mod table;
mod table_text;
mod tables;
mod text;
mod thread;
mod time;
mod timeline;
mod when;

pub use self::{
    activity::Activity,
    bad_row::BadRow,
    error::{Detail, Error, Invalid, Missing, Result, Unreadable},
    log::{Ambiguity, Log, Summary},
    response::{MAX_ID_BYTES, MAX_NAME_BYTES, MAX_SKILLS_PER_ITEM, Outcome, Response, Tag, TaggedItem},
    spreadsheet::unguard,
    submission::Parsed,
    tables::{Class, ExamItem, SkillsRow, SkillsTable, StudentsRow, StudentsTable},
    time::Time,
};
pub(crate) use self::{
    activity::Counters,
    annotation::{Annotation, MOST_GUESS},
    bad_row::{kind_of, list_bad_rows, without_values},
    batch::{Batch, Origin, Row, TaskName},
    clock::{ClockReading, ClockWatch, Excursion},
    continuation::{Claims, Continuation, Ingested, Listing, Overlap, OverlapShape, OwnKey, StudentClaims},
    error::{check_limit, refusal},
    fingerprint::{comparable_id, item_hash, mix},
    ids::{Id, ItemId, NodeId, StudentId, TaskId, grown, grown_with},
    log::ColumnUse,
    messages::MessageLog,
    names::{Names, Texts, tidy},
    omissions::{Omissions, Omitted},
    prefetch::prefetch,
    response::{check_name, check_time},
    shard::Shard,
    submission::{Omission, Submission},
    table::{Cell, Chance, Column, Kind, NODE_SEPARATOR, Rounded, Table, TableBuilder, TableWriter},
    table_text::TextWriter,
    text::{on_one_line, shown},
    thread::{CORES, MEMORY_RELEASE, RELEASE_PERIOD, in_parallel, release_memory, spawn},
    timeline::{LONGEST_ABSENCE, in_time_order},
    when::{Precision, When},
};
