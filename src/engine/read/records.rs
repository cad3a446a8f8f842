//! Reading responses back, from one student's history or from the whole journal.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::students::StateReader;
use crate::{
    curriculum::{Curriculum, Task},
    engine::{persist::TrajectoryPoint, state::sorted},
    store::{Answer, Validity, scan_counted},
    types::{Batch, Names, Result, Row, StudentId, Tag, TaskName, Time},
};

/// One response of a student's history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct PastResponse {
    /// The item.
    pub item: String,
    /// Whether it counted as right.
    pub correct: bool,
    /// When it was given, or else when it arrived live.
    pub time: Option<Time>,
    /// Its id.
    pub id: Option<String>,
    /// The tags that it carried itself.
    pub tags: Vec<Tag>,
    /// It has been taken back, and does not count.
    pub voided: bool,
}

/// Every response that counts, in the order applied. Rows number `students` and `tasks`.
pub(crate) struct ResponseLog {
    pub curriculum: Curriculum,
    /// An erased or merged student's name is empty.
    pub students: Names<StudentId>,
    pub tasks: Vec<Task>,
    pub rows: Vec<Row>,
}

impl StateReader<'_> {
    pub fn responses(&self, student: &str) -> Result<Vec<PastResponse>> {
        self.with_student(student, |state, number, student| {
            let describe = |answer: Answer| {
                let name = TaskName::from_key(state.catalog.task_keys.get(answer.task));
                PastResponse {
                    item: name.item.into(),
                    correct: answer.correct(),
                    time: answer.when().time(),
                    id: (!answer.id.is_empty()).then(|| answer.id.into()),
                    tags: name
                        .tags
                        .iter()
                        .map(|&(level, node)| Tag { level: level.into(), node: node.into() })
                        .collect(),
                    voided: answer.validity() == Validity::Voided,
                }
            };
            let past = student.history.read(number, &state.estimates)?;
            let answers = sorted(past.answers()?).map(|(answer, _)| answer);
            Ok(answers.filter(|answer| answer.validity() != Validity::Retracted).map(describe).collect())
        })
    }

    pub fn trajectory(&self, student: &str) -> Result<Vec<TrajectoryPoint>> {
        self.with_student(student, |state, number, student| {
            let mut history = student.history.clone();
            history.keep_trajectory_point(&state.model, &student.learner, state.catalog.curriculum.level_count());
            let mut trajectory = history.read(number, &state.estimates)?.trajectory()?;
            trajectory.dedup();
            Ok(trajectory)
        })
    }

    pub fn response_log(&self) -> Result<ResponseLog> {
        let state = self.core.state.read();
        let (journal, end, catalog) = (Arc::clone(&state.journal), state.position, &state.catalog);
        let mut history = ResponseLog {
            curriculum: catalog.curriculum.clone(),
            students: catalog.students.current_names(),
            tasks: catalog.tasks.clone(),
            rows: Vec::with_capacity(state.metadata.census.responses as usize),
        };
        drop(state);
        scan_counted(&journal, end, |student, answer| {
            history.rows.push(Row::new(student, answer.task, answer.when(), answer.correct()));
            Ok(())
        })?;
        Ok(history)
    }
}

impl ResponseLog {
    /// What an empty engine with this curriculum would hold after a batch with no ids, without the cost of learning.
    pub fn of(batch: Batch, mut curriculum: Curriculum) -> Self {
        let tasks = batch.tasks.iter().map(|key| curriculum.resolve(&TaskName::from_key(key))).collect();
        let sorted = batch.time_order().map(|order| order.iter().map(|&index| batch.rows[index as usize]).collect());
        Self { curriculum, students: batch.students, tasks, rows: sorted.unwrap_or(batch.rows) }
    }
}
