//! Noticing a file whose rows are stored responses in another time zone.

use super::{by_time::Unpaired, known::Known};
use crate::types::{Precision, Time};

const HALF_HOUR: i64 = 1_800_000;
/// In half hours.
const FURTHEST: i64 = 28;
pub(super) const FURTHEST_OFFSET: i64 = FURTHEST * HALF_HOUR;
/// A slot for each offset, and one at each end for a date that is one too early or too late.
const SLOTS: usize = 2 * FURTHEST as usize + 3;
/// Of one item, so many responses are tried for each row.
const MOST_TRIED: usize = 128;

/// By offset, how many new rows would be stored responses, with their outcomes and with the other.
pub(super) struct OffsetEvidence {
    votes: [[u64; 2]; SLOTS],
}

impl Default for OffsetEvidence {
    fn default() -> Self {
        Self { votes: [[0; 2]; SLOTS] }
    }
}

impl OffsetEvidence {
    pub fn weigh(&mut self, Unpaired { rows, stored }: &Unpaired, assumes_utc: bool) {
        for (_, row) in rows {
            let mut slots = [0_u64; 2];
            for differs in [false, true] {
                let (key, earliest) = ((row.item, row.correct != differs), row.time() - FURTHEST_OFFSET - Time::DAY);
                let first =
                    stored.partition_point(|(_, known)| ((known.item, known.correct), known.time()) < (key, earliest));
                let alike =
                    stored[first..].iter().take(MOST_TRIED).take_while(|(_, known)| (known.item, known.correct) == key);
                for (_, known) in alike.filter(|(_, known)| known.id == 0 || row.id == 0) {
                    slots[usize::from(differs)] |= slot(row, known, assumes_utc).map_or(0, |slot| 1 << slot);
                }
            }
            for slot in (0..SLOTS).filter(|_| slots != [0; 2]) {
                self.votes[slot][0] += slots[0] >> slot & 1;
                self.votes[slot][1] += (slots[1] & !slots[0]) >> slot & 1;
            }
        }
    }

    /// How many rows match at the best offset and what that is, if they are too many for chance, or are `all` rows.
    pub fn verdict(&self, all: Option<u64>) -> Option<(u64, String)> {
        let mut ranked: [usize; SLOTS] = std::array::from_fn(|slot| slot);
        ranked.sort_by_key(|&slot| std::cmp::Reverse(self.votes[slot][0]));
        // Summer time can make two offsets of one zone, so the third shows what chance gives.
        let ([rows, others], [by_chance, _]) = (self.votes[ranked[0]], self.votes[ranked[2]]);
        let is_beyond_chance = rows >= 8 * by_chance.max(1) && others * 20 <= rows;
        let offset = match (ranked[0] as i64 - FURTHEST - 1, ranked[0]) {
            (_, 0) => "a date earlier".into(),
            (_, slot) if slot == SLOTS - 1 => "a date later".into(),
            (halves, _) => format!("{} h {}", halves.abs() as f64 / 2.0, if halves < 0 { "earlier" } else { "later" }),
        };
        (is_beyond_chance || Some(rows) == all).then_some((rows, offset))
    }
}

fn slot(row: &Known, stored: &Known, assumes_utc: bool) -> Option<usize> {
    let (own, other) = (row.span()?, stored.span()?);
    // The shifts under which the two would overlap.
    let (least, most) = (own.start - other.end + 1, own.end - 1 - other.start);
    match [row, stored].map(|known| known.when().precision() == Some(Precision::Day)) {
        [false, false] => {
            let halves = most.div_euclid(HALF_HOUR);
            (halves * HALF_HOUR >= least && halves != 0 && halves.abs() <= FURTHEST)
                .then(|| (halves + FURTHEST + 1) as usize)
        }
        [true, false] if assumes_utc && (-FURTHEST_OFFSET..0).contains(&most) => Some(0),
        [true, false] if assumes_utc && (1..=FURTHEST_OFFSET).contains(&least) => Some(SLOTS - 1),
        _ => None,
    }
}
