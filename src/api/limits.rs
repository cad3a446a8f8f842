//! How much one request may ask for.

use crate::{
    config::HttpSettings,
    types::{Invalid, Result},
};

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// Students, items or responses in one list.
    list: usize,
    /// Students times items or skills in one reply, and in the work behind it.
    cells: usize,
    work: usize,
}

impl Limits {
    /// The state's owner is kept only from filling memory.
    pub const OWNER: Self = Self { list: usize::MAX, cells: 2_000_000, work: usize::MAX };

    /// For one of a server's many clients.
    pub fn of_client(settings: &HttpSettings) -> Self {
        Self { list: settings.max_batch, cells: 250_000, work: 5_000_000 }
    }

    pub fn check_list(self, count: usize, what: &str) -> Result<()> {
        check(count, self.list, what)
    }

    /// For each student, `considered` items or skills are worked on, and `listed` of them are in the reply.
    pub fn check_grid(self, students: usize, considered: usize, listed: usize) -> Result<()> {
        const PAIRS: &str = "pairs of a student and an item or skill";
        check(students.saturating_mul(listed), self.cells, PAIRS)?;
        check(students.saturating_mul(considered), self.work, PAIRS)
    }
}

fn check(count: usize, limit: usize, what: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Invalid::OverLimit { count, limit }
        .error(format!("{count} {what} are over the limit of {limit}; split the request")))
}
