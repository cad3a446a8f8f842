//! Every skill of one student, under the nodes on which they are judged, each with its latest answers.

use std::collections::BTreeSet;

use askama::Template;
use hashbrown::HashMap;

use super::{
    context::Context,
    figures::count,
    marks::{Mark, describe, status_of},
    topics::{Topic, gather, heading_depth},
};
use crate::{
    curriculum::Node,
    engine::PastResponse,
    model::{StudentPractice, View, skills},
    types::Result,
};

/// A map of more skills than this shows only those that the student has begun, and at most this many.
const MAX_SKILLS: usize = 1_000;
const ANSWERS_SHOWN: usize = 10;

#[derive(Template)]
#[template(path = "mastery_map.html")]
pub(super) struct MasteryMap {
    legend: BTreeSet<Mark>,
    regions: Vec<Region>,
    note: String,
}

impl askama::filters::HtmlSafe for MasteryMap {}

struct Region {
    name: String,
    /// The node's own status, if the student is judged on it.
    status: Option<String>,
    skills: Vec<MappedSkill>,
}

struct MappedSkill {
    id: u32,
    name: String,
    mark: Mark,
    /// None unless they have begun it.
    words: Option<String>,
    /// From the latest.
    answers: Vec<PastResponse>,
}

impl MasteryMap {
    pub fn new(context: &Context, view: View, practice: &StudentPractice, answers: &[PastResponse]) -> Result<Self> {
        let (curriculum, level) = (view.curriculum, view.learner.level());
        let unit = context.unit(curriculum)?;

        let (mut shown, mut note): (Vec<Node>, _) = (curriculum.skills_of(unit).collect(), String::new());
        if shown.len() > MAX_SKILLS {
            let all = count(shown.len());
            shown = practice.skills.iter().map(|skill| skill.node).take(MAX_SKILLS).collect();
            note = format!("Of {all} skills, {} that they have begun are shown.", count(shown.len()));
        }
        shown.sort_unstable();

        let mut latest = HashMap::<Node, Vec<PastResponse>>::new();
        for answer in answers.iter().rev().filter(|answer| !answer.voided) {
            for skill in skills(&curriculum.look_up(&answer.item, &answer.tags).1) {
                // The count leaves out the answers before a reset.
                let most = practice.on(*skill).map_or(0, |skill| skill.responses as usize).min(ANSWERS_SHOWN);
                let list = latest.entry(*skill).or_default();
                list.extend((list.len() < most).then(|| answer.clone()));
            }
        }
        let mut mapped = |skill: Node| MappedSkill {
            id: skill.id.0,
            name: curriculum.node_name(skill).into(),
            mark: practice.on(skill).map_or(Mark::Untouched, Mark::of),
            words: practice.on(skill).map(describe),
            answers: latest.remove(&skill).unwrap_or_default(),
        };
        let depth = if (1..curriculum.finest()).contains(&level) { level } else { heading_depth(curriculum, unit) };
        let region = |Topic { node, name, skills }| Region {
            name,
            status: node.filter(|_| depth == level).map(|node| status_of(&view.mastery(node, Some(context.now)))),
            skills: skills.into_iter().map(&mut mapped).collect(),
        };
        let regions: Vec<Region> = gather(curriculum, &shown, depth).into_iter().map(region).collect();
        let legend = regions.iter().flat_map(|region| &region.skills).map(|skill| skill.mark).collect();
        Ok(Self { legend, regions, note })
    }
}
