//! The ASSISTments releases of 2009-10, 2012-13 and 2015.

use std::convert::Infallible;

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::{
    input::{
        arrange::Keys,
        collector::{Collector, Miss, RawResponse},
        delimited::{Cells, Place},
        header::Header,
        outcomes::Scale,
        reader::Reader,
        values::{self, is_missing, whole},
    },
    types::{Batch, Tag, TaskName},
};

/// What each release calls a response's number.
const IDS: [&str; 3] = ["order_id", "problem_log_id", "log_id"];

#[derive(Clone)]
pub(crate) struct Assistments {
    student: usize,
    item: usize,
    correct: usize,
    id: usize,
    time: Option<usize>,
    skill: Option<usize>,
    skills_are_ids: bool,
    scale: Scale,
    /// The columns that say what kind of answer a problem takes.
    kinds: Vec<usize>,
    /// The `original` and `assistment_id` columns.
    family: Option<(usize, usize)>,
    /// Each assistment's original problem.
    originals: HashMap<String, String>,
}

impl Assistments {
    pub fn fits(header: &Header) -> bool {
        let has_all = |names: [&str; 2]| names.iter().all(|name| header.has(name));
        has_all(["user_id", "correct"])
            && [["order_id", "problem_id"], ["problem_log_id", "problem_id"], ["log_id", "sequence_id"]]
                .into_iter()
                .any(has_all)
    }

    pub fn new(header: &mut Header, reader: &Reader) -> Result<Self, String> {
        let (student, correct) = (header.required("student")?, header.required("correct")?);
        let id = header.required_column(IDS.into_iter().find(|name| header.has(name)).unwrap_or(IDS[0]), "id")?;
        let problem = header.field("item")?;
        let ids = if header.has("skill_id") { "skill_id" } else { "list_skill_ids" };
        let mut skill = if header.is_mapped("skill") { None } else { header.column(ids, "skill")? };
        let skills_are_ids = skill.is_some();
        if skill.is_none() {
            skill = header.field("skill")?;
        }
        // The 2015 release has only problem sets, each of which teaches one skill.
        if problem.is_none() && skill.is_none() {
            skill = header.column("sequence_id", "skill")?;
        }
        let item = problem.or(skill).ok_or_else(|| header.missing("item"))?;
        let family = header.column("original", "scaffold")?.zip(header.column("assistment_id", "scaffold")?);
        let time = header.field("time")?;
        let kinds = ["answer_type", "problem_type"].iter().flat_map(|name| header.all(name, "kind")).collect();
        let scale = Scale::new(&reader.settings, Some(1.0), false);
        Ok(Self {
            student,
            item,
            correct,
            id,
            time,
            skill,
            skills_are_ids,
            scale,
            kinds,
            family,
            originals: HashMap::new(),
        })
    }

    pub fn read(&mut self, cells: Cells, place: Place, out: &mut Collector) -> Result<(), Miss> {
        if self.kinds.iter().any(|&column| cells.get(column).eq_ignore_ascii_case("open_response")) {
            return Err(Miss::Skip("open response, which is always marked right"));
        }
        let correct = match cells.get(self.correct) {
            cell if is_missing(cell) => return Err(Miss::Skip("no outcome")),
            cell => self.scale.outcome(cell, None, &out.reader.settings)?,
        };
        let (item, id) = (whole(cells.get(self.item)), whole(cells.get(self.id)));
        let key = self.time.is_none().then(|| values::count("order_id", id)).transpose()?;
        // Until `finish`, a scaffold names its assistment, whose original may come later in the file.
        let mut scaffold_of = "";
        if let Some((original, assistment)) = self.family {
            let assistment = whole(cells.get(assistment));
            match whole(cells.get(original)) {
                "0" => scaffold_of = assistment,
                "1" if !item.is_empty() => _ = self.originals.entry_ref(assistment).or_insert_with(|| item.to_owned()),
                _ => {}
            }
        }
        let skills =
            cells.optional(self.skill).split(|letter| self.skills_are_ids && matches!(letter, '_' | ',' | ';'));
        let tags: SmallVec<_, 4> = skills.map(|skill| (Tag::SKILL, whole(skill))).collect();
        let (student, time) = (self.student(cells), cells.optional(self.time));
        out.add(
            &RawResponse { student, item, correct, time, id, scaffold_of, tags: &tags, key, ..RawResponse::default() },
            place,
        )
    }

    /// Points each scaffold at its assistment's original problem.
    pub fn finish(&self, batch: &mut Batch) -> Keys {
        let Ok(()) = batch.rename_tasks(|task| {
            let scaffold_of =
                task.scaffold_of.and_then(|assistment| self.originals.get(assistment)).map(String::as_str);
            Ok::<_, Infallible>(TaskName { scaffold_of, ..task }.key())
        });
        if self.time.is_none() { Keys::Order } else { Keys::Unused }
    }

    pub fn student<'a>(&self, cells: Cells<'a>) -> &'a str {
        whole(cells.get(self.student))
    }
}
