//! The columns of a skills table in which authors say what they know.

use super::text::shown;

pub(crate) const MOST_GUESS: f32 = 0.9;

const DIFFICULTIES: [(&str, f32); 8] = [
    ("very easy", -2.0),
    ("easy", -1.0),
    ("low", -1.0),
    ("medium", 0.0),
    ("moderate", 0.0),
    ("high", 1.0),
    ("hard", 1.0),
    ("very hard", 2.0),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Annotation {
    Requires,
    Difficulty,
    Guess,
    Confidence,
}

impl Annotation {
    pub const ALL: [Self; 4] = [Self::Requires, Self::Difficulty, Self::Guess, Self::Confidence];

    pub fn name(self) -> &'static str {
        ["requires", "difficulty", "guess", "confidence"][self as usize]
    }

    pub fn named(column: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|annotation| annotation.name().eq_ignore_ascii_case(column))
    }

    /// The number in a cell of any but `requires`, or the cause and the remedy.
    pub fn value(self, cell: &str) -> Result<f32, String> {
        let (range, wanted) = match self {
            Self::Guess => (0.0..=MOST_GUESS, "a chance from 0 to 0.9, such as 0.25"),
            Self::Confidence => (0.5..=0.999, "a probability from 0.5 to 0.999, such as 0.99"),
            _ => (-1e9..=1e9, "a number that is higher for harder items, or easy, medium or hard"),
        };
        let word = DIFFICULTIES.iter().find(|(word, _)| self == Self::Difficulty && word.eq_ignore_ascii_case(cell));
        word.map(|&(_, logit)| logit).or(cell.parse().ok()).filter(|value| range.contains(value)).ok_or_else(|| {
            format!("`{}` is {}; write {wanted}, or leave the column out with --column {0}=", self.name(), shown(cell))
        })
    }
}
