//! The simulated hierarchy, its practice items and its exam.

use std::ops::Range;

use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::{
    options::Options,
    random::{Stream, normal, random},
};
use crate::{
    curriculum::OVERALL,
    types::{ExamItem, Missing, Result, SkillsRow, SkillsTable, Tag},
};

pub(super) const LEVELS: [&str; 3] = ["strand", "standard", "skill"];
pub(super) const SKILLS: usize = 106;
pub(super) const ITEMS_PER_SKILL: usize = 10;
const STRANDS: [&str; 5] = ["algebra", "data", "geometry", "measurement", "number"];
const STANDARDS: usize = 39;
const EXAM_ITEMS: usize = 39;

pub(super) const MEAN_EASINESS: f64 = 0.4;
const SKILL_SD: f64 = 0.5;
const ITEM_SD: f64 = 0.6;
const SCAFFOLD_EASINESS: f64 = 0.3;
const TWO_SKILL_SHARE: f64 = 0.2;

#[derive(Clone, Debug)]
pub(crate) struct CourseItem {
    pub name: String,
    pub skills: Vec<usize>,
    /// The logit of a right answer for the average student at the start of the year.
    pub easiness: f64,
    pub scaffolds: Range<usize>,
    original: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Course {
    /// The originals, skill by skill, and then any scaffolds.
    pub items: Vec<CourseItem>,
    pub exam: Vec<CourseItem>,
    skill_names: Vec<String>,
}

/// The number, within its level, of the node at `depth` that holds a skill.
pub(super) fn node_of(skill: usize, depth: usize) -> usize {
    let standard = skill * STANDARDS / SKILLS;
    [0, standard * STRANDS.len() / STANDARDS, standard, skill][depth]
}

/// A number for that node among those of all levels.
pub(super) fn node_key(skill: usize, depth: usize) -> u32 {
    (depth * SKILLS + node_of(skill, depth)) as u32
}

/// Names such as `algebra`, `algebra-2` and `algebra-2c`.
fn node_names(skill: usize) -> Vec<String> {
    let first_in = |depth| (0..skill).find(|&other| node_of(other, depth) == node_of(skill, depth)).unwrap_or(skill);
    let strand = STRANDS[node_of(skill, 1)];
    let standard = format!("{strand}-{}", node_of(skill, 2) - node_of(first_in(1), 2) + 1);
    let letter = char::from(b'a' + (skill - first_in(2)) as u8);
    vec![strand.into(), standard.clone(), format!("{standard}{letter}")]
}

impl Course {
    pub fn new(options: &Options) -> Self {
        let random = &mut random(options.seed, Stream::Course, 0, 0);
        let skill_easiness: Vec<f64> = (0..SKILLS).map(|_| MEAN_EASINESS + SKILL_SD * normal(random)).collect();
        let item = |name: String, skills: Vec<usize>, random: &mut Pcg64Mcg| {
            let mean = skills.iter().map(|&skill| skill_easiness[skill]).sum::<f64>() / skills.len() as f64;
            CourseItem { name, skills, easiness: mean + ITEM_SD * normal(random), scaffolds: 0..0, original: None }
        };
        let original = |name, skill: usize, random: &mut Pcg64Mcg| {
            let two = options.paper_shaped && random.random_bool(TWO_SKILL_SHARE);
            let neighbour = two.then(|| (skill + random.random_range(1..6)) % SKILLS);
            item(name, std::iter::once(skill).chain(neighbour).collect(), random)
        };
        let originals = 0..SKILLS * ITEMS_PER_SKILL;
        let mut items: Vec<CourseItem> =
            originals.clone().map(|n| original(format!("q{:04}", n + 1), n / ITEMS_PER_SKILL, random)).collect();
        let exam = (0..EXAM_ITEMS).map(|n| original(format!("x{:02}", n + 1), n * SKILLS / EXAM_ITEMS, random));
        let exam = exam.collect();
        for number in originals.filter(|_| options.paper_shaped) {
            let first = items.len();
            for step in 0..random.random_range(2..=3) {
                let CourseItem { name, skills, .. } = &items[number];
                let scaffold = item(format!("{name}.{}", step + 1), vec![skills[step % skills.len()]], random);
                items.push(CourseItem {
                    easiness: scaffold.easiness + SCAFFOLD_EASINESS,
                    original: Some(number),
                    ..scaffold
                });
            }
            items[number].scaffolds = first..items.len();
        }
        Self { items, exam, skill_names: (0..SKILLS).filter_map(|skill| node_names(skill).pop()).collect() }
    }

    pub fn skill(&self, name: &str) -> Result<usize> {
        let found = self.skill_names.iter().position(|known| known == name);
        found.ok_or_else(|| Missing::Skill(name.into()).error(format!("the simulated course has no skill {name:?}")))
    }

    /// An original, whose names are in order.
    pub fn item(&self, name: &str) -> Result<&CourseItem> {
        let found = self.items[..SKILLS * ITEMS_PER_SKILL].binary_search_by(|item| item.name.as_str().cmp(name));
        found
            .map(|number| &self.items[number])
            .map_err(|_| Missing::Item(name.into()).error(format!("the simulated course has no item {name:?}")))
    }

    pub fn table(&self) -> SkillsTable {
        self.table_of(&self.items)
    }

    pub fn table_of(&self, items: &[CourseItem]) -> SkillsTable {
        let rows = items.iter().flat_map(|item| {
            item.skills.iter().map(|&skill| SkillsRow {
                item: item.name.clone(),
                nodes: node_names(skill),
                scaffold_of: item.original.map(|original| self.items[original].name.clone()),
            })
        });
        SkillsTable { levels: LEVELS.map(String::from).into(), rows: rows.collect() }
    }

    pub fn exam_items(&self) -> Vec<ExamItem> {
        let tags = |&skill: &usize| LEVELS.into_iter().zip(node_names(skill));
        let exam_item = |item: &CourseItem| ExamItem {
            item: item.name.clone(),
            tags: item.skills.iter().flat_map(tags).map(|(level, node)| Tag { level: level.into(), node }).collect(),
            points: 1.0,
        };
        self.exam.iter().map(exam_item).collect()
    }
}

pub(super) fn level_name(depth: usize) -> &'static str {
    depth.checked_sub(1).map_or(OVERALL, |level| LEVELS[level])
}
