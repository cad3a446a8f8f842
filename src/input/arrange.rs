//! Rules that need a whole file: a format's own order, first attempts and precision.

use hashbrown::{HashMap, HashSet};

use super::{
    checks::{FURTHER_SKILL, unite_skills},
    collector::{Collector, LATER_ATTEMPT},
};
use crate::types::{Batch, Precision, Row, When};

/// What a format does with its rows' keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keys {
    Unused,
    /// They give the order in which to apply the rows. In an export, the lowest bit is `ends_delivery`.
    Order,
    /// They are places in an order, perhaps each student's own, that the file may or may not be in.
    Places,
    /// Rows with the same key are attempts at one step, of which the earliest is the response.
    Attempts,
}

/// Arranges a log's rows, leaving out the `dropped`. Returns whether the last row read is still the last.
pub(super) fn arrange(out: &mut Collector, mut rule: Keys, mut dropped: HashSet<usize>) -> Result<bool, String> {
    let (rows, keys) = (out.log.len(), &std::mem::take(&mut out.keys));
    if rule == Keys::Places && keys.len() < rows {
        if !keys.is_empty() {
            let column = out.log.column_of("order");
            return Err(format!(
                "{column} is a whole number in only some rows; fill it in, or leave it out with --column order="
            ));
        }
        rule = Keys::Unused;
    }
    if rule == Keys::Attempts {
        let later = later_attempts(&out.log.batch, keys, &dropped);
        out.log.skip(LATER_ATTEMPT, later.len() as u64);
        dropped.extend(later);
    }
    let merged = unite_skills(out, (rule == Keys::Places).then_some(keys), &dropped)?;
    let log = &mut out.log;
    log.skip(FURTHER_SKILL, merged.len() as u64);
    dropped.extend(merged);
    log.batch.keeps_order = rule == Keys::Order;
    if !log.is_export {
        settle_precision(&mut log.batch.rows);
    }
    log.is_sorted_by_column = rule == Keys::Places && needs_sorting(&log.batch, keys, &dropped);
    let sorts = log.is_sorted_by_column || (rule == Keys::Order && !keys.is_sorted());
    if dropped.is_empty() && !log.is_export && !sorts {
        return Ok(true);
    }
    let mut order: Vec<usize> = (0..rows).filter(|index| !dropped.contains(index)).collect();
    if sorts {
        order.sort_by_key(|&index| keys[index]);
    }
    log.batch = log.batch.select(&order);
    if log.is_export && keys.iter().any(|key| key & 1 == 1) {
        log.batch.ends_delivery = order.iter().map(|&index| keys[index] & 1 == 1).collect();
    }
    Ok(order.last() == Some(&(rows - 1)))
}

/// Whether some student's rows are out of order. Numbers that begin again, as for each sitting, give no order.
fn needs_sorting(batch: &Batch, places: &[u64], dropped: &HashSet<usize>) -> bool {
    let rows =
        || batch.rows.iter().zip(places).enumerate().filter(|(index, _)| !dropped.contains(index)).map(|(_, row)| row);
    let (mut latest, mut tasks) = (vec![0; batch.students.len()], HashMap::new());
    rows().any(|(row, &place)| std::mem::replace(&mut latest[row.student], place) > place)
        && rows().all(|(row, place)| {
            *tasks.entry((row.student, row.when().to_parts(), place)).or_insert(row.task) == row.task
        })
}

/// Exports often write more digits than they have. So many different times are not all whole units by chance.
fn settle_precision(rows: &mut [Row]) {
    for (unit, enough) in [(Precision::Day, 2), (Precision::Minute, 4), (Precision::Second, 1)] {
        let is_finer = |row: &Row| row.when().precision().is_some_and(|precision| precision < unit);
        let times = || rows.iter().filter(|row| is_finer(row)).filter_map(|row| row.when().time());
        let mut seen = HashSet::new();
        if times().all(|time| time.0 % unit.milliseconds() == 0)
            && times().any(|time| seen.insert(time) && seen.len() == enough)
        {
            for row in rows.iter_mut().filter(|row| is_finer(row)) {
                let when = row.when().time().map_or(When::Unknown, |time| When::Given(time, unit));
                row.set_when(when);
            }
        }
    }
}

fn later_attempts(batch: &Batch, keys: &[u64], dropped: &HashSet<usize>) -> Vec<usize> {
    let mut earliest = HashMap::new();
    let mut later = Vec::new();
    for index in (0..keys.len()).filter(|index| !dropped.contains(index)) {
        let first = earliest.entry(keys[index]).or_insert(index);
        if let (Some(time), Some(first_time)) = (batch.rows[index].when().time(), batch.rows[*first].when().time())
            && time < first_time
        {
            later.push(std::mem::replace(first, index));
        } else if *first != index {
            later.push(index);
        }
    }
    later
}
