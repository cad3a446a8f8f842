//! A history as the paper's data points: on one clock, preprocessed, and ready to be cut by level and group.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::mixed::{Point, Points};
use crate::{
    curriculum::{Curriculum, Node, Nodes},
    engine::ResponseLog,
    model::{compensated_scaffolds, credit_or_blame, skills},
    types::{Id, Invalid, Result, Row, StudentId, Time, When, in_time_order},
};

/// Responses in one unit of the practice clock: about a month's work, so that slopes are of a like size on both clocks.
const PRACTICE_UNIT: f64 = 100.0;

/// What slopes are measured against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "unit", rename_all = "snake_case")]
pub enum Clock {
    /// Months of 30 days.
    Months {
        /// Month zero.
        since: Time,
    },
    /// The student's earlier responses, in hundreds: the clock of a log without times.
    HundredResponses,
}

/// How responses become data points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// Month zero; by default the 1 September before the log's first response.
    pub year_start: Option<Time>,
    /// A right answer to an original question also counts as one to each of its scaffolds.
    pub scaffold_compensation: bool,
    /// A wrong answer counts against the student's weakest skill alone, not against each of the item's skills.
    pub credit_blame: bool,
}

impl Rules {
    /// Both of the paper's rules.
    pub const PAPER: Self = Self { year_start: None, scaffold_compensation: true, credit_blame: true };
}

/// The points of one fit, with what their numbers stand for.
pub(super) struct Cut {
    pub points: Points,
    /// The root, at a finer level, stands for the items that have no node there.
    pub nodes: Vec<Node>,
}

pub(super) struct Sample {
    /// Its rows are sorted by student, and then by time.
    pub history: ResponseLog,
    /// Where each student's rows start, and then where the last one's end.
    starts: Vec<usize>,
    pub rules: Rules,
    pub clock: Clock,
    /// The earliest and latest times.
    pub span: Option<(Time, Time)>,
    untimed: usize,
    /// The responses whose times were set aside.
    strays: usize,
}

impl Sample {
    pub fn new(mut history: ResponseLog, rules: Rules) -> Result<Self> {
        if history.rows.is_empty() {
            return Err(
                Invalid::NoResponses.error("there are no responses to fit; give a log or a state that holds some")
            );
        }
        let strays = forget_stray_times(&mut history.rows);
        let starts = sort_by_student(&mut history);
        let times = || history.rows.iter().filter_map(|row| row.when().time());
        let (span, untimed) = (times().min().zip(times().max()), history.rows.len() - times().count());
        let clock = match span {
            Some((first, last)) if first < last && 2 * untimed <= history.rows.len() => {
                Clock::Months { since: rules.year_start.unwrap_or_else(|| first.school_year_start()) }
            }
            _ => Clock::HundredResponses,
        };
        Ok(Self { history, starts, rules, clock, span, untimed, strays })
    }

    pub fn curriculum(&self) -> &Curriculum {
        &self.history.curriculum
    }

    pub fn is_timed(&self) -> bool {
        self.clock != Clock::HundredResponses
    }

    pub fn name(&self, student: StudentId) -> &str {
        self.history.students.get(student)
    }

    pub fn rows(&self, student: StudentId) -> &[Row] {
        &self.history.rows[self.starts[student]..self.starts[student.index() + 1]]
    }

    /// The students who have responses, by name.
    pub fn students(&self) -> Vec<StudentId> {
        let mut students: Vec<StudentId> =
            StudentId::all(self.starts.len() - 1).filter(|&one| !self.rows(one).is_empty()).collect();
        students.sort_unstable_by_key(|&student| self.name(student));
        students
    }

    /// The dates, in UTC, on which a student answered.
    pub fn days(&self, student: StudentId) -> usize {
        let times = self.rows(student).iter().filter_map(|row| row.when().time());
        let mut days: Vec<i64> = times.map(|time| time.0.div_euclid(Time::DAY)).collect();
        days.sort_unstable();
        days.dedup();
        days.len()
    }

    /// The clock's reading at `time`, after a student's first `responses`.
    pub fn reading(&self, time: Option<Time>, responses: usize) -> f64 {
        match self.clock {
            Clock::Months { since } => (time.unwrap_or(since).0 - since.0) as f64 / Time::MONTH as f64,
            Clock::HundredResponses => responses as f64 / PRACTICE_UNIT,
        }
    }

    /// What a reader must know about the clock.
    pub fn clock_note(&self) -> Option<String> {
        let lack = match (self.clock, self.span) {
            (Clock::Months { .. }, _) => {
                let strays = format!(", counting {} whose date is far from all the others and is ignored", self.strays);
                let strays = if self.strays > 0 { &strays } else { "" };
                let note = format!(
                    "{} responses have no time{strays}; each takes that of the student's one before.",
                    self.untimed
                );
                return (self.untimed > 0).then_some(note);
            }
            (_, None) => "The log has no times",
            (_, Some((first, last))) if first == last => "The log's times are all the same",
            _ => "Most of the log has no times",
        };
        Some(format!("{lack}, so practice count stands in for months: a slope is per 100 of a student's responses."))
    }

    /// A point for each node of the level that each of these students' answers counts toward.
    pub fn cut(&self, depth: u8, students: &[StudentId]) -> Cut {
        let all = Vec::with_capacity(students.iter().map(|&student| self.rows(student).len()).sum());
        let mut cut = Cut { points: Points { all, ..Points::default() }, nodes: Vec::new() };
        let mut numbers = vec![None; self.curriculum().node_count()];
        for &student in students {
            self.answers(student, |time, nodes, correct| {
                let at_level = &nodes[nodes.partition_point(|node| node.depth < depth)
                    ..nodes.partition_point(|node| node.depth <= depth)];
                for &node in if at_level.is_empty() { &[Node::ROOT] } else { at_level } {
                    let skill = *numbers[node.id].get_or_insert_with(|| {
                        cut.nodes.push(node);
                        cut.nodes.len() as u32 - 1
                    });
                    cut.points.all.push(Point { time, skill, correct });
                }
            });
            cut.points.ends.push(cut.points.all.len());
        }
        cut.points.skill_count = cut.nodes.len();
        cut
    }

    /// Visits a student's answers, real and compensated, each with the clock's reading and the nodes it counts toward.
    fn answers(&self, student: StudentId, mut visit: impl FnMut(f64, &[Node], bool)) {
        let (curriculum, rows) = (self.curriculum(), self.rows(student));
        let mut records = HashMap::<Node, (u32, u32)>::new();
        let mut count = |time: f64, nodes: &[Node], correct: bool| {
            if !self.rules.credit_blame {
                return visit(time, nodes, correct);
            }
            let nodes: Nodes =
                credit_or_blame(curriculum, nodes, correct, |skill| records.get(&skill).copied().unwrap_or_default());
            for &skill in skills(&nodes) {
                let (right, responses) = records.entry(skill).or_default();
                (*right, *responses) = (*right + u32::from(correct), *responses + 1);
            }
            visit(time, &nodes, correct);
        };
        let mut last_time = rows.iter().find_map(|row| row.when().time()).or(self.span.map(|(first, _)| first));
        for (earlier, row) in rows.iter().enumerate() {
            last_time = row.when().time().or(last_time);
            let (task, time) = (&self.history.tasks[row.task], self.reading(last_time, earlier));
            count(time, &task.nodes, row.correct());
            if self.rules.scaffold_compensation {
                for &scaffold in compensated_scaffolds(curriculum, task.item, row.correct()) {
                    count(time, curriculum.item_nodes(scaffold), true);
                }
            }
        }
    }
}

/// Forgets the few times that lie further from the rest than those span, and returns their number. One such would move
/// month zero, and outweigh all the others in the slopes.
fn forget_stray_times(rows: &mut [Row]) -> usize {
    const LEAST_DISTANCE: i64 = 180 * Time::DAY;
    let mut times: Vec<i64> = rows.iter().filter_map(|row| Some(row.when().time()?.0)).collect();
    let span = times.iter().max().zip(times.iter().min()).map_or(0, |(last, first)| last - first);
    if times.len() < 10 || span <= LEAST_DISTANCE {
        return 0;
    }
    let few = times.len().div_ceil(50);
    let [first, last] = [few, times.len() - 1 - few].map(|rank| *times.select_nth_unstable(rank).1);
    let distance = (last - first).max(LEAST_DISTANCE);
    let is_stray =
        |row: &&mut Row| row.when().time().is_some_and(|Time(time)| time < first - distance || time > last + distance);
    let strays = rows.iter_mut().filter(is_stray).map(|row| row.set_when(When::Unknown)).count();
    if strays > 0 {
        log::warn!("ignoring the dates of {strays} responses, which are far from all the others");
    }
    strays
}

/// A counting sort, after which late responses are put in their places. Returns where each student's rows start, and their number.
fn sort_by_student(history: &mut ResponseLog) -> Vec<usize> {
    let mut starts = vec![0; history.students.len() + 1];
    history.rows.iter().for_each(|row| starts[row.student] += 1);
    (1..starts.len()).for_each(|student| starts[student] += starts[student - 1]);
    let mut sorted = history.rows.clone();
    for row in history.rows.iter().rev() {
        starts[row.student] -= 1;
        sorted[starts[row.student]] = *row;
    }
    for rows in starts.array_windows().map(|&[start, end]| start..end) {
        let own = &mut sorted[rows];
        if !own.iter().filter_map(|row| row.when().time()).is_sorted() {
            let ordered: Vec<Row> =
                in_time_order(own.iter().map(|row| row.when())).iter().map(|&(index, _)| own[index]).collect();
            own.copy_from_slice(&ordered);
        }
    }
    history.rows = sorted;
    starts
}
