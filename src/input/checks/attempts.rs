//! How a log numbers its attempts.

use hashbrown::HashMap;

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
        let count = |wanted: u64| attempts.iter().filter(|&&(_, attempt)| attempt == wanted).count();
        let first = u64::from(count(0) < count(1).max(1));
        let rows = || {
            attempts.iter().map(|&(index, attempt)| {
                let row = log.batch.rows[index as usize];
                (row.student, TaskName::item_of(log.batch.tasks.get(row.task)), attempt)
            })
        };
        let mut items = HashMap::new();
        let starts_again =
            rows().any(|(student, item, attempt)| *items.entry((student, attempt)).or_insert(item) != item);

        let mut least = HashMap::new();
        let later = || rows().filter(|&(.., attempt)| attempt > first);
        if starts_again {
            later().for_each(|(student, item, _)| _ = least.insert((student, item), u64::MAX));
            for (student, item, attempt) in rows() {
                least.get_mut(&(student, item)).into_iter().for_each(|least| *least = attempt.min(*least));
            }
            if least.len() < ENOUGH || least.values().any(|&least| least <= first) {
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
        rows().for_each(|(student, item, _)| _ = least.insert((student, item), 0));
        let mut students = HashMap::<_, usize>::new();
        least.keys().for_each(|&(student, _)| *students.entry(student).or_default() += 1);
        let is_running = least.len() >= students.len() + ENOUGH - 1;
        Ok(if is_running { Some(Self::Running) } else { (first == 0).then_some(Self::From(0)) })
    }
}
