//! A pruned C4.5 decision tree, with the choices of Weka's J48 at its default settings.

mod examples;
mod folds;
mod node;
mod split;

use serde::Serialize;

pub use self::examples::{Attribute, Examples};
use self::node::Branch;

const FOLDS: usize = 10;

/// A tree learned from all examples, and how well such trees predict examples held out.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tree {
    /// Depth first, from the root.
    pub nodes: Vec<TreeNode>,
    /// The share classified rightly in stratified 10-fold cross-validation; `None` under 10 examples.
    pub accuracy: Option<f64>,
    /// The share of the commonest class: the accuracy to beat.
    pub majority_rate: f64,
}

/// One node of a [`Tree`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TreeNode {
    /// Its distance from the root.
    pub depth: usize,
    /// What leads here from its parent, such as `age <= 13`; empty for the root.
    pub condition: String,
    /// Whether it has no branches.
    pub leaf: bool,
    /// The commonest class here.
    pub class: String,
    /// The examples that reach it. Those with missing values count in part.
    pub examples: f64,
    /// How many of them are of another class.
    pub errors: f64,
}

impl Tree {
    /// Grows, prunes and cross-validates. `None` without examples, or if an attribute or class does not fit them.
    pub fn learn(mut examples: Examples) -> Option<Self> {
        let count = examples.classes.len();
        let complete = examples.attributes.iter().all(|attribute| attribute.values.len() == count);
        if !complete || *examples.classes.iter().max()? >= examples.class_names.len() {
            return None;
        }
        examples.attributes.retain(|attribute| !attribute.is_identifier());
        let root = Branch::learn(&examples, 0..count);
        let mut nodes = Vec::new();
        describe(&examples, &root, (0, String::new(), 0), &mut nodes);
        let accuracy = (count >= FOLDS).then(|| cross_validate(&examples));
        Some(Self { nodes, accuracy, majority_rate: 1.0 - root.mix.errors() / count as f64 })
    }

    /// One line for each branch, laid out as J48 prints it: a leaf ends in `class (examples/errors)`.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.nodes.iter().filter(|node| node.depth > 0 || node.leaf).map(|node| {
            let branch = "|   ".repeat(node.depth.saturating_sub(1)) + &node.condition;
            let rounded = |weight: f64| (weight * 100.0).round() / 100.0;
            let errors =
                if node.errors > examples::SMALL { format!("/{:?}", rounded(node.errors)) } else { String::new() };
            if node.leaf { format!("{branch}: {} ({:?}{errors})", node.class, rounded(node.examples)) } else { branch }
        })
    }
}

/// A node that no example reaches takes its parent's class.
fn describe(
    examples: &Examples,
    node: &Branch,
    (depth, condition, inherited): (usize, String, usize),
    out: &mut Vec<TreeNode>,
) {
    let class = if node.is_empty() { inherited } else { node.mix.majority() };
    let (leaf, name) = (node.test.is_none(), examples.class_names[class].clone());
    out.push(TreeNode { depth, condition, leaf, class: name, examples: node.mix.total(), errors: node.mix.errors() });
    let Some(test) = node.test else { return };
    let Attribute { name, labels, .. } = &examples.attributes[test.attribute];
    for (index, branch) in node.branches.iter().enumerate() {
        let condition = match labels {
            Some(labels) => format!("{name} = {}", labels[index]),
            None => format!("{name} {} {}", ["<=", ">"][index], test.threshold.unwrap_or_default()),
        };
        describe(examples, branch, (depth + 1, condition, class), out);
    }
}

fn cross_validate(examples: &Examples) -> f64 {
    let folds = folds::stratified(&examples.classes, FOLDS);
    let right_in = |held_out: usize| {
        let training = folds[..held_out].iter().chain(&folds[held_out + 1..]).flatten();
        let tree = Branch::learn(examples, training.copied());
        folds[held_out].iter().filter(|&&example| tree.classify(examples, example) == examples.classes[example]).count()
    };
    (0..FOLDS).map(right_in).sum::<usize>() as f64 / examples.classes.len() as f64
}
