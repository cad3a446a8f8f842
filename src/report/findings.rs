//! A study's conclusion, its tables, its forecasts against real scores, and its trees drawn.

use askama::Template;

use super::{
    chart::{Axis, Chart},
    figures::thin,
    table::Table,
};
use crate::study::{ExamError, LevelTree, Study};

/// The most students in a scatter, and the most nodes of a tree that are drawn.
const MAX_SPECKS: usize = 1_000;
const MAX_NODES: usize = 120;
/// A drawn tree has a row for each node, and indents each by its depth.
const ROW: usize = 30;
const INDENT: usize = 26;
/// A generous width for one character of a node's label.
const CHARACTER: usize = 8;

#[derive(Template)]
#[template(path = "study.html")]
pub(super) struct StudySection {
    conclusions: Vec<String>,
    settings: Vec<String>,
    tables: Vec<Table>,
    scatters: Vec<Chart>,
    trees: Vec<Drawing>,
}

pub(super) struct Drawing {
    pub title: String,
    pub caption: String,
    pub size: (usize, usize),
    pub nodes: Vec<DrawnNode>,
}

pub(super) struct DrawnNode {
    pub at: (usize, usize),
    pub parent: (usize, usize),
    pub condition: String,
    /// For a leaf, its level's colour and what it predicts.
    pub verdict: Option<(usize, String)>,
}

impl StudySection {
    pub fn new(study: &Study) -> Self {
        let trees = study.trees.iter().map(|tree| draw(tree, &study.levels)).collect();
        Self {
            conclusions: study.conclusions(),
            settings: study.method(),
            tables: study.tables().into_iter().map(Into::into).collect(),
            scatters: scatters(study),
            trees,
        }
    }
}

fn scatters(study: &Study) -> Vec<Chart> {
    let everyone = &study.groups[0];
    let scored: Vec<_> = everyone.forecasts.iter().filter_map(|one| Some((&one.expected, one.score?))).collect();
    let most = scored.iter().map(|&(_, score)| score).fold(study.exam_points.unwrap_or_default(), f64::max);
    let scatter = |(model, error): (usize, &ExamError)| {
        let axis = |title| Axis::over(title, [0.0, most], 0.01);
        let caption = format!("MAD {:.2}, MD {:.2}.", error.mad, error.md);
        let mut chart = Chart::new(&error.model, &caption, axis("forecast"), axis("actual score"));
        chart.guide((0.0, 0.0), (most, most));
        chart.scatter(
            "specks",
            model % 8,
            thin(&scored, MAX_SPECKS).map(|(expected, score)| (expected[model], *score)),
        );
        chart
    };
    everyone.errors.iter().enumerate().map(scatter).collect()
}

fn draw(tree: &LevelTree, levels: &[String]) -> Drawing {
    let all = &tree.tree.nodes;
    let within = |depth: usize| all.iter().filter(move |node| node.depth <= depth);
    let deepest = (2..MAX_NODES).take_while(|&depth| within(depth).count() <= MAX_NODES).last().unwrap_or(1);
    let (mut nodes, mut path, mut width) = (Vec::new(), Vec::new(), 0);
    for (row, node) in within(deepest).take(MAX_NODES).enumerate() {
        let at = (10 + node.depth * INDENT, ROW / 2 + row * ROW);
        path.truncate(node.depth);
        let parent = path.last().copied().unwrap_or(at);
        path.push(at);
        let condition = if node.depth == 0 { "all students".into() } else { node.condition.clone() };
        let verdict = (node.leaf || node.depth == deepest).then(|| {
            let (right, more) = (node.examples - node.errors, if node.leaf { "" } else { ", divided further" });
            let colour = levels.iter().position(|level| *level == node.class).unwrap_or_default();
            (colour, format!("{} ({right:.0} of {:.0}{more})", node.class, node.examples))
        });
        let characters = condition.chars().count() + verdict.as_ref().map_or(0, |(_, text)| text.chars().count());
        width = width.max(at.0 + (characters + 5) * CHARACTER);
        nodes.push(DrawnNode { at, parent, condition, verdict });
    }
    let cut = if nodes.len() < all.len() {
        format!(" Of its {} nodes, {} are drawn.", all.len(), nodes.len())
    } else {
        String::new()
    };
    Drawing { title: tree.title(), caption: tree.caption() + &cut, size: (width, nodes.len() * ROW), nodes }
}
