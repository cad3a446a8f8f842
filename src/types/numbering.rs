//! A number for each row, such as its line, in little memory where most follow on from the one before.

#[derive(Clone, Debug, Default)]
pub(super) struct Numbering(Vec<Run>);

/// The rows from `first` on have the numbers from `number` on, or all have that one.
#[derive(Clone, Copy, Debug)]
struct Run {
    first: u32,
    is_shared: bool,
    number: u64,
}

impl Run {
    #[inline]
    fn number_of(&self, index: usize) -> u64 {
        self.number + if self.is_shared { 0 } else { index as u64 - u64::from(self.first) }
    }
}

impl Numbering {
    /// No later row has a number yet.
    #[inline]
    pub fn set(&mut self, index: usize, number: u64) {
        match self.0.last_mut() {
            Some(run) if run.number_of(index) == number => {}
            Some(run) if run.number == number && run.first as usize + 1 == index => run.is_shared = true,
            _ => self.0.push(Run { first: index as u32, is_shared: false, number }),
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> u64 {
        let before = &self.0[..self.0.partition_point(|run| run.first as usize <= index)];
        before.last().map_or(index as u64, |run| run.number_of(index))
    }
}
