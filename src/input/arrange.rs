//! Rules that need a whole file: a format's own order, first attempts, precision, and one response spread over
//! several rows.

use hashbrown::{HashMap, HashSet};

use crate::types::{Batch, ItemId, Log, Names, Precision, Result, Row, TaskName, When, refusal};

/// What a format does with its rows' keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keys {
    Unused,
    /// They give the order in which to apply the rows. In an export, the lowest bit is `ends_delivery`.
    Order,
    /// Rows with the same key are attempts at one step, of which the earliest is the response.
    Attempts,
}

/// Arranges a log's rows, leaving out the `dropped`. Returns whether the last row read is still the last.
pub(super) fn arrange(log: &mut Log, rule: Keys, keys: &[u64], mut dropped: HashSet<usize>) -> Result<bool> {
    let rows = log.len();
    if rule == Keys::Attempts {
        let later = later_attempts(&log.batch, keys, &dropped);
        log.skip("later attempt", later.len() as u64);
        dropped.extend(later);
    }
    let merged = unite_skills(&mut log.batch, &dropped).map_err(|reason| refusal(&log.name, None, reason))?;
    log.skip("further skill of a response", merged.len() as u64);
    dropped.extend(merged);
    log.batch.keeps_order = rule == Keys::Order;
    if !log.is_export {
        settle_precision(&mut log.batch.rows);
    }
    if dropped.is_empty() && !log.is_export && (rule != Keys::Order || keys.is_sorted()) {
        return Ok(true);
    }
    let mut order: Vec<usize> = (0..rows).filter(|index| !dropped.contains(index)).collect();
    if rule == Keys::Order {
        order.sort_by_key(|&index| keys[index]);
    }
    log.batch = select(&log.batch, &order);
    if log.is_export && keys.iter().any(|key| key & 1 == 1) {
        log.batch.ends_delivery = order.iter().map(|&index| keys[index] & 1 == 1).collect();
    }
    Ok(order.last() == Some(&(rows - 1)))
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
                *row = Row::new(row.student, row.task, when, row.correct());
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

/// Gives all the skills of a response that has a row for each to its first row, and returns the other rows.
/// Such rows agree in student, item, time, outcome and id, and have an id or a time of day.
fn unite_skills(batch: &mut Batch, dropped: &HashSet<usize>) -> Result<Vec<usize>, String> {
    if !batch.tasks.iter().any(|key| key.contains('\0')) {
        return Ok(Vec::new());
    }
    let mut items = Names::default();
    let item_of: Vec<ItemId> = batch.tasks.iter().map(|key| items.intern(TaskName::item_of(key))).collect();
    let mut taggings = vec![0_u32; items.len()];
    item_of.iter().for_each(|&item| taggings[item] += 1);

    let mut firsts = HashMap::new();
    let (mut further, mut repeats) = (Vec::new(), Vec::new());
    for (index, row) in batch.rows.iter().enumerate() {
        let (item, id) = (item_of[row.task], || batch.id(index));
        if taggings[item] < 2
            || dropped.contains(&index)
            || (id().is_none() && row.when().precision().is_none_or(|unit| unit == Precision::Day))
        {
            continue;
        }
        let first = *firsts.entry((row.student, item, row.when().to_parts(), row.correct(), id())).or_insert(index);
        if batch.rows[first].task != row.task {
            further.push((first, index));
        } else if first != index {
            repeats.push((first, index));
        }
    }
    drop(firsts);
    let mut unions = HashMap::new();
    for &(first, index) in &further {
        let pair = (batch.rows[first].task, batch.rows[index].task);
        if !unions.contains_key(&pair) {
            let (mut task, other) =
                (TaskName::from_key(batch.tasks.get(pair.0)), TaskName::from_key(batch.tasks.get(pair.1)));
            task.tags.extend(other.tags);
            task.scaffold_of = task.scaffold_of.or(other.scaffold_of);
            let key = task.checked_key()?;
            unions.insert(pair, batch.tasks.intern(&key));
        }
        batch.rows[first].task = unions[&pair];
    }
    for (first, index) in repeats {
        batch.rows[index].task = batch.rows[first].task;
    }
    Ok(further.into_iter().map(|(_, index)| index).collect())
}

/// The chosen rows, with only the names that they use.
fn select(batch: &Batch, order: &[usize]) -> Batch {
    let mut chosen = Batch::default();
    chosen.keeps_order = batch.keeps_order;
    chosen.rows.reserve_exact(order.len());
    let (mut students, mut tasks) = (vec![None; batch.students.len()], vec![None; batch.tasks.len()]);
    for &index in order {
        let row = batch.rows[index];
        let student =
            *students[row.student].get_or_insert_with(|| chosen.students.push(batch.students.get(row.student)));
        let task = *tasks[row.task].get_or_insert_with(|| chosen.tasks.push(batch.tasks.get(row.task)));
        chosen.push(Row::new(student, task, row.when(), row.correct()), batch.id(index), batch.line(index));
    }
    chosen
}
