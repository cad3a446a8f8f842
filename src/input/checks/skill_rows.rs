//! One response that has a row for each of its skills. Applying each row would leak its outcome to the next.

use hashbrown::{HashMap, HashSet};

use crate::{
    config::SkillRows,
    input::collector::Collector,
    types::{Batch, ItemId, Names, TaskName},
};

pub(crate) const FURTHER_SKILL: &str = "further skill of a response";
/// So many outcomes do not all agree by chance.
const MANY_PAIRS: usize = 20;

/// The index of a response's first row, and that of another.
type Pair = (usize, usize);

/// Gives all the skills of such a response to its first row, and returns the other rows. `order` is each row's place in
/// an order column, if there is one.
pub(crate) fn unite_skills(
    out: &mut Collector,
    order: Option<&[u64]>,
    dropped: &HashSet<usize>,
) -> Result<Vec<usize>, String> {
    let batch = &mut out.log.batch;
    if !batch.tasks.iter().any(|key| key.contains('\0')) {
        return Ok(Vec::new());
    }
    let (mut items, is_itemless) = (Names::default(), out.log.items_are_skills);
    let item_of: Vec<ItemId> =
        batch.tasks.iter().map(|key| items.intern(if is_itemless { "any" } else { TaskName::item_of(key) })).collect();
    let mut taggings = vec![0_u32; items.len()];
    item_of.iter().for_each(|&item| taggings[item] += 1);

    let (mut certain, mut probable, mut earlier) = (HashMap::new(), HashMap::new(), HashMap::<_, u64>::new());
    let (mut further, mut repeats, mut doubtful) = (Vec::new(), Vec::new(), Vec::new());
    // Without items, only an order or a time ties rows together, and a whole quiz may share its time.
    let is_by_time_alone = is_itemless && order.is_none();
    let mut are_adjacent = !is_by_time_alone;
    for (index, row) in batch.rows.iter().enumerate() {
        let (item, id, when) = (item_of[row.task], || batch.id(index), row.when().to_parts());
        if taggings[item] < 2 || dropped.contains(&index) {
            continue;
        }
        let has_clock = row.when().has_clock();
        let is_beside_its_time = || {
            let mut neighbours =
                [index.wrapping_sub(1), index + 1].into_iter().filter_map(|other| batch.rows.get(other));
            has_clock && neighbours.any(|other| (other.student, other.when()) == (row.student, row.when()))
        };
        if id().is_some() || (!is_itemless && has_clock) {
            let first = *certain.entry((row.student, item, when, row.correct(), id())).or_insert(index);
            if batch.rows[first].task != row.task {
                further.push((first, index));
            } else if first != index {
                repeats.push((first, index));
            }
        } else if !out.log.is_export && (!is_by_time_alone || is_beside_its_time()) {
            // Without an order, a student's nth row of one skill goes with their nth of another.
            let place = order.map_or_else(
                || *earlier.entry((row.student, row.task, when)).and_modify(|count| *count += 1).or_default(),
                |order| order[index],
            );
            let (first, last) = probable.entry((row.student, item, when, place)).or_insert((index, index));
            if batch.rows[*first].task != row.task {
                are_adjacent &= std::mem::replace(last, index) + 1 == index;
                doubtful.push((*first, index));
            }
        }
    }
    drop((certain, probable, earlier));

    let pairs = doubtful.len();
    let example = doubtful.first().map(|&(first, other)| (batch.line(first), batch.line(other)));
    doubtful.retain(|&(first, other)| batch.rows[first].correct() == batch.rows[other].correct());
    let disagreeing = pairs - doubtful.len();
    match (out.reader.settings.skill_rows, example) {
        (Some(SkillRows::Separate), _) | (_, None) => {}
        (Some(SkillRows::Unite), _) => further.append(&mut doubtful),
        _ if disagreeing * 50 <= pairs && (are_adjacent || pairs >= MANY_PAIRS) => further.append(&mut doubtful),
        _ if disagreeing * 10 > pairs || pairs < 3 => {}
        (_, Some((first, other))) => {
            return Err(format!(
                "{} rows differ from another only in {}, as lines {first} and {other} may; say whether such rows are one \
                 response with --skill-rows unite or --skill-rows separate, or add an `id` column",
                doubtful.len(),
                out.log.column_of("skill")
            ));
        }
    }
    unite(batch, &further)?;
    for (first, index) in repeats {
        batch.rows[index].task = batch.rows[first].task;
    }
    Ok(further.into_iter().map(|(_, index)| index).collect())
}

fn unite(batch: &mut Batch, pairs: &[Pair]) -> Result<(), String> {
    let mut unions = HashMap::new();
    for &(first, index) in pairs {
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
    Ok(())
}
