//! Whether an answer was right, wrong or never given.

use super::{
    collector::Miss,
    values::{is_missing, number, whole, word},
};
use crate::{config::InputSettings, types::shown};

pub(super) const NO_ANSWER: &str = "no answer";
/// Counted by itself, since some logs write a wrong answer so.
pub(super) const MINUS_ONE: &str = "no answer (-1)";

/// How a column's outcomes are judged.
#[derive(Clone, Copy, Default)]
pub(super) struct Scale {
    pass_mark: Option<f64>,
    /// Ratings begin at 1.
    is_rating: bool,
    /// Some setting may give 0 or 1 another meaning.
    is_adjusted: bool,
}

impl Scale {
    /// `own_mark` is the format's, for when the settings have none.
    pub fn new(settings: &InputSettings, own_mark: Option<f64>, is_rating: bool) -> Self {
        let pass_mark = settings.pass_mark.or(own_mark);
        let is_rating = is_rating && pass_mark > Some(1.0);
        Self { pass_mark, is_rating, is_adjusted: pass_mark.is_some() || settings.no_answer.is_some() }
    }

    #[inline(always)]
    pub fn outcome(self, cell: &str, max: Option<f64>, settings: &InputSettings) -> Result<bool, Miss> {
        match cell.as_bytes() {
            // One test for both digits, since which of them comes cannot be predicted.
            &[digit] if digit | 1 == b'1' && !self.is_adjusted && max.is_none() => Ok(digit == b'1'),
            b"true" | b"false" => Ok(cell.len() == 4),
            _ => self.spelled(cell, max, settings),
        }
    }

    fn spelled(self, cell: &str, max: Option<f64>, settings: &InputSettings) -> Result<bool, Miss> {
        let (score, own_max) =
            cell.strip_suffix('%').map(|percent| (percent, "100")).or(cell.split_once('/')).unwrap_or((cell, ""));
        let own_max = number(own_max.trim());
        let (score, max) = (number(if own_max.is_some() { score.trim() } else { cell }), own_max.or(max));
        let is_listed =
            |blank: &String| blank.eq_ignore_ascii_case(cell) || (score.is_some() && number(blank) == score);
        match settings.no_answer.as_ref().filter(|_| self.is_adjusted) {
            Some(blanks) if blanks.iter().any(is_listed) => return Err(Miss::Skip(NO_ANSWER)),
            None if score == Some(-1.0) => return Err(Miss::Skip(MINUS_ONE)),
            None if score == Some(0.0) && self.is_rating => return Err(Miss::Skip(NO_ANSWER)),
            _ => {}
        }
        let Some(score) = score else {
            return word(cell).ok_or_else(|| match is_unanswered(cell) {
                true => Miss::Skip(NO_ANSWER),
                false => Miss::Bad(format!(
                    "`correct` is {}, not 0 or 1; write 1 for a right answer and 0 for a wrong one, or if it means no \
                     answer, name it in --no-answer",
                    shown(cell)
                )),
            });
        };
        match (self.pass_mark, max) {
            (_, Some(..=0.0)) => Err(Miss::Skip("worth no marks")),
            // A share such as 0.7 of 10 must not miss by a binary fraction.
            (None | Some(..=1.0), Some(max)) => Ok(score / max >= self.pass_mark.unwrap_or(1.0) - 1e-9),
            (Some(mark), _) => Ok(score >= mark),
            (None, None) if score == 0.0 || score == 1.0 => Ok(score == 1.0),
            (None, None) => Err(Miss::Bad(format!(
                "`correct` is {}, not 0 or 1; for partial credit, give the least score that counts as right with \
                 --pass-mark, or if it means no answer, name it in --no-answer",
                shown(cell)
            ))),
        }
    }
}

pub(super) fn is_unanswered(cell: &str) -> bool {
    const WORDS: [&str; 12] = [
        "-",
        "--",
        "None",
        "skip",
        "skipped",
        "omitted",
        "unanswered",
        "no answer",
        "not answered",
        "not yet graded",
        "requires grading",
        "EX",
    ];
    is_missing(cell) || WORDS.iter().any(|known| known.eq_ignore_ascii_case(cell))
}

/// Whether a choice such as `b` is the right one. A longer answer could be right in other words.
pub(super) fn by_key(given: &str, right: &str) -> Result<bool, Miss> {
    let [given, right] = [given, right].map(whole);
    if is_unanswered(given) || given == "-1" {
        Err(Miss::Skip(NO_ANSWER))
    } else if given.eq_ignore_ascii_case(right) || (given.len(), right.len()) == (1, 1) {
        Ok(given.eq_ignore_ascii_case(right))
    } else {
        Err(Miss::Bad(format!(
            "the answer is {} and the key {}, and only choices such as `b` can be judged; add a `correct` column",
            shown(given),
            shown(right)
        )))
    }
}
