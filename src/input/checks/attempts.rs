//! How a log numbers its attempts.

use hashbrown::{HashMap, HashSet};

use crate::types::{Log, TaskName};

/// So many rows are more than chance would make look one way.
const ENOUGH: usize = 3;

#[derive(Clone, Copy)]
pub(super) enum Numbering {
    /// Each item's attempts are counted from this number.
    From(u64),
    /// A counter or an id, which says nothing of retries.
    Running,
}

impl Numbering {
    /// `None` while the rows show nothing.
    pub fn of(log: &Log, attempts: &[(u32, u64)]) -> Result<Option<Self>, String> {
        if attempts.is_empty() {
            return Ok(None);
        }
        let count = |wanted: u64| attempts.iter().filter(|&&(_, attempt)| attempt == wanted).count();
        let first = u64::from(count(0) < count(1).max(1));
        let item_of: Vec<&str> = log.batch.tasks.iter().map(TaskName::item_of).collect();
        let rows = || {
            attempts.iter().map(|&(index, attempt)| {
                let row = log.batch.rows[index as usize];
                (row.student, item_of[row.task], attempt)
            })
        };
        let mut items = HashMap::new();
        let starts_again =
            rows().any(|(student, item, attempt)| *items.entry((student, attempt)).or_insert(item) != item);

        if starts_again {
            let later = || rows().filter(|&(.., attempt)| attempt > first);
            let retried: HashSet<_> = later().map(|(student, item, _)| (student, item)).collect();
            let is_retried_first = |(student, item, attempt)| attempt <= first && retried.contains(&(student, item));
            if retried.len() < ENOUGH || rows().any(is_retried_first) {
                return Ok(Some(Self::From(first)));
            }
            return Err(format!(
                "{} makes {} rows later attempts, but none of them has its first attempt in the file; if they are, pass \
                 --first-attempt {first}, and if the column is something else, such as a total, --column attempt= or \
                 --later-attempts",
                log.column_of("attempt"),
                later().count()
            ));
        }
        let pairs: HashSet<_> = rows().map(|(student, item, _)| (student, item)).collect();
        let students: HashSet<_> = pairs.iter().map(|&(student, _)| student).collect();
        let is_running = pairs.len() + 1 >= students.len() + ENOUGH;
        Ok(if is_running { Some(Self::Running) } else { (first == 0).then_some(Self::From(0)) })
    }
}
