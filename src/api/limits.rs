//! How much one request may ask for.

use crate::{
    config::HttpSettings,
    types::{Result, check_limit},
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

    pub const CLIENT_CELLS: usize = 250_000;

    /// For one of a server's many clients.
    pub fn of_client(settings: &HttpSettings) -> Self {
        Self { list: settings.max_batch, cells: Self::CLIENT_CELLS, work: 5_000_000 }
    }

    pub fn check_list(self, count: usize, what: &str) -> Result<()> {
        check_limit(count, self.list, what)
    }

    /// For each student, `considered` items or skills are worked on, and `listed` of them are in the reply.
    pub fn check_grid(self, students: usize, considered: usize, listed: usize) -> Result<usize> {
        const PAIRS: &str = "pairs of a student and an item or skill";
        check_limit(students.saturating_mul(listed), self.cells, PAIRS)?;
        check_limit(students.saturating_mul(considered), self.work, PAIRS).map(|()| students * listed)
    }
}
