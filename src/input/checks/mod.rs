//! What a column can be, going by all its values: the same checks for every format. Each either settles how the column is
//! read, or refuses with its name and the flag that would settle it.

mod attempts;
mod levels;
mod logs;
mod skill_rows;
mod tags;

pub(super) use self::{
    levels::{ColumnKind, is_mark, is_summary, is_total, kind_of, order_rivals, shared_level},
    logs::Findings,
    skill_rows::{FURTHER_SKILL, unite_skills},
    tags::Joiner,
};
