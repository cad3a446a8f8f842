//! What is taught: items and the nodes of each level, and which levels run.

mod annotations;
mod levels;
mod nodes;
mod prerequisites;

pub use self::nodes::{MAX_LEVELS, OVERALL};
pub(crate) use self::{
    annotations::{Annotations, ItemPrior},
    levels::{check_annotations, check_table, choose_levels, tag_level_sizes},
    nodes::{Curriculum, Keys, Node, Nodes, Task, names_in_key},
};
