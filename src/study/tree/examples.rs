//! What a tree learns from.

use std::collections::HashMap;

use crate::input::number;

/// Weights closer than this are equal, so that rounding never breaks a tie.
pub(super) const SMALL: f64 = 1e-6;

/// One attribute of all examples.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub(super) name: String,
    /// A number, or a label's index.
    pub(super) values: Vec<Option<f64>>,
    /// In order of first appearance; `None` for a numeric attribute.
    pub(super) labels: Option<Vec<String>>,
}

impl Attribute {
    /// The attribute is numeric if every known value is a number, and otherwise nominal. `NA` and `?` are missing, as
    /// R and Weka write it.
    pub fn new<'a>(name: &str, cells: impl IntoIterator<Item = Option<&'a str>>) -> Self {
        let cells: Vec<_> =
            cells.into_iter().map(|cell| cell.filter(|text| !matches!(*text, "" | "NA" | "?"))).collect();
        if cells.iter().flatten().all(|text| number(text).is_some()) {
            let values = cells.iter().map(|cell| cell.and_then(number)).collect();
            return Self { name: name.into(), values, labels: None };
        }
        let (mut labels, mut indices) = (Vec::new(), HashMap::new());
        let mut index = |text: &'a str| {
            *indices.entry(text).or_insert_with(|| {
                labels.push(text.to_owned());
                (labels.len() - 1) as f64
            })
        };
        let values = cells.iter().map(|cell| cell.map(&mut index)).collect();
        Self { name: name.into(), values, labels: Some(labels) }
    }

    /// A column of names or addresses, in which no two examples agree, can never split them.
    pub(super) fn is_identifier(&self) -> bool {
        self.labels.as_ref().is_some_and(|labels| labels.len() == self.values.iter().flatten().count())
    }
}

/// Examples with their attributes and classes.
#[derive(Clone, Debug)]
pub struct Examples {
    /// Each has a value for every example.
    pub attributes: Vec<Attribute>,
    /// The names of the classes. The earlier wins a tie.
    pub class_names: Vec<String>,
    /// Each example's class, as an index into `class_names`.
    pub classes: Vec<usize>,
}

/// An example, or the part of one that followed a branch because its value was missing.
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub example: usize,
    pub weight: f64,
}

/// The weight of each class.
#[derive(Clone)]
pub(super) struct ClassWeights(pub Vec<f64>);

impl ClassWeights {
    pub fn of(examples: &Examples, cases: &[Case]) -> Self {
        let mut mix = vec![0.0; examples.class_names.len()];
        cases.iter().for_each(|case| mix[examples.classes[case.example]] += case.weight);
        Self(mix)
    }

    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    pub fn majority(&self) -> usize {
        (0..self.0.len()).fold(0, |best, class| if self.0[class] > self.0[best] + SMALL { class } else { best })
    }

    pub fn errors(&self) -> f64 {
        (self.total() - self.0[self.majority()]).max(0.0)
    }
}
