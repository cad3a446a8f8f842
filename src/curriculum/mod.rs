//! What is taught: items and the nodes of each level, and which levels run.

mod levels;
mod nodes;

pub use self::nodes::{MAX_LEVELS, OVERALL};
pub(crate) use self::{
    levels::{check_table, choose_levels, tag_level_sizes},
    nodes::{Curriculum, Node, Nodes, Task},
};
