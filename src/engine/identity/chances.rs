//! How easily a student's new rows come out like their last ones, going by a file's own rows. Real students retry an
//! item, and begin a problem again from its first step.

use hashbrown::HashMap;

use super::known::Numbered;

/// Returns from further back are taken to be as common as those from here.
const LONGEST_LAG: usize = 16;

pub(super) type Content = (u32, bool);

pub(super) fn content((_, known): &Numbered) -> Content {
    (known.item, known.correct)
}

/// Some of so many.
#[derive(Clone, Copy, Default)]
struct Share([u32; 2]);

impl Share {
    fn count(&mut self, is_among: bool) {
        self.0 = [self.0[0] + u32::from(is_among), self.0[1] + 1];
    }

    fn chance(self) -> f64 {
        f64::from(self.0[0]) / f64::from(self.0[1] + 1)
    }
}

#[derive(Default)]
pub(super) struct Chances {
    counts: HashMap<Content, u32>,
    rows: u32,
    /// The rows that are the same as their student's from so far back, counted from 1.
    returns: [Share; LONGEST_LAG],
    /// Those that are, given that the row before them was.
    runs: Share,
}

impl Chances {
    /// Takes in one student's rows.
    pub fn count(&mut self, rows: impl Iterator<Item = Numbered>) {
        let (rows, mut were_alike): (Vec<Content>, _) = (rows.map(|row| content(&row)).collect(), [false; LONGEST_LAG]);
        self.rows += rows.len() as u32;
        for (place, row) in rows.iter().enumerate() {
            *self.counts.entry(*row).or_default() += 1;
            for ((earlier, returns), was_alike) in
                rows[..place].iter().rev().zip(&mut self.returns).zip(&mut were_alike)
            {
                returns.count(row == earlier);
                if std::mem::replace(was_alike, row == earlier) {
                    self.runs.count(row == earlier);
                }
            }
        }
    }

    /// The surprise of an edit at some row, if a file has about one.
    pub fn edit_bits(&self) -> f64 {
        f64::from(self.rows).log2()
    }

    /// The surprise, in bits, of these rows repeating their student's from `lag` back.
    pub fn bits(&self, rows: impl Iterator<Item = Content>, lag: usize) -> f64 {
        let mut again = self.returns[lag.clamp(1, LONGEST_LAG) - 1].chance();
        let chance = |row| {
            let common = f64::from(self.counts.get(&row).copied().unwrap_or(1)) / f64::from(self.rows + 1);
            common.max(std::mem::replace(&mut again, self.runs.chance()))
        };
        -rows.map(chance).map(f64::log2).sum::<f64>()
    }
}
