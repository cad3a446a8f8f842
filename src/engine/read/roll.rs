//! Who the students are, and which classes they are in.

use std::collections::BinaryHeap;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::students::StateReader;
use crate::{
    curriculum::Node,
    engine::state::Accounts,
    store::StoredClass,
    types::{Class, Error, Names, Result, StudentId, Time},
};

/// Some students, in order of name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct StudentPage {
    /// The students.
    pub students: Vec<ListedStudent>,
    /// What to give as `after` for the next page; none after the last.
    pub next: Option<String>,
}

/// One student of a [`StudentPage`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ListedStudent {
    /// The student.
    pub student: String,
    /// What stands for them in the change feed, even once they are erased.
    pub student_key: u32,
    /// How many responses they have given.
    pub responses: u64,
    /// When they gave the latest.
    pub last_response: Option<Time>,
    /// Their level.
    pub level: String,
}

fn described(accounts: &Accounts, class: &StoredClass) -> Class {
    let present = accounts.of_class(class).filter(|&student| accounts.is_current(student));
    Class { name: class.name.clone(), students: present.map(|student| accounts.get(student).into()).collect() }
}

impl StateReader<'_> {
    pub fn students(&self) -> Vec<String> {
        let mut names: Vec<String> = self.names().iter().filter(|name| !name.is_empty()).map(Into::into).collect();
        names.sort_unstable();
        names
    }

    /// A copy, so that writers need not wait while it is searched. An erased or merged student's name is empty.
    pub fn names(&self) -> Names<StudentId> {
        self.core.state.read().catalog.students.current_names()
    }

    pub fn student_page(&self, class: Option<&str>, after: Option<&str>, limit: usize) -> Result<StudentPage> {
        let limit = limit.max(1);
        let mut names = self.read(|state| {
            let (accounts, mut first) = (&state.catalog.students, BinaryHeap::new());
            let mut consider = |name| {
                if Some(name) > after && (first.len() <= limit || Some(&name) < first.peek()) {
                    first.push(name);
                    (first.len() > limit.saturating_add(1)).then(|| first.pop());
                }
            };
            match class.map(|name| state.catalog.classes.require(name)).transpose()? {
                Some(class) => accounts
                    .of_class(class)
                    .filter(|&one| accounts.is_current(one))
                    .for_each(|one| consider(accounts.get(one))),
                None => accounts.current().for_each(|(_, name)| consider(name)),
            }
            Ok(first.into_sorted_vec().into_iter().map(String::from).collect::<Vec<_>>())
        })?;
        let next = (names.len() > limit).then(|| names[limit - 1].clone());
        names.truncate(limit);
        let listed = |name: &String| {
            self.with_student(name, |state, number, student| {
                Ok(ListedStudent {
                    student: name.clone(),
                    student_key: number.0,
                    responses: student.learner.responses(),
                    last_response: student.learner.last_time(Node::ROOT),
                    level: state.view(&student.learner).level_name(),
                })
            })
        };
        // One may have been erased since the names were read.
        let students = names.iter().map(listed).filter(|student| !matches!(student, Err(Error::NotFound(_))));
        Ok(StudentPage { students: students.collect::<Result<_>>()?, next })
    }

    pub fn class(&self, name: &str) -> Result<Class> {
        let catalog = &self.core.state.read().catalog;
        Ok(described(&catalog.students, catalog.classes.require(name)?))
    }

    pub fn classes(&self) -> Vec<Class> {
        let catalog = &self.core.state.read().catalog;
        catalog.classes.iter().map(|class| described(&catalog.students, class)).collect()
    }

    pub fn class_names(&self) -> Vec<String> {
        self.core.state.read().catalog.classes.iter().map(|class| class.name.clone()).collect()
    }

    /// The present name of a student who is known by this one.
    pub fn present_name(&self, name: &str) -> Option<String> {
        let accounts = &self.core.state.read().catalog.students;
        accounts.look_up(name).map(|student| accounts.get(student).into())
    }

    /// Lends `read` a test of whether a name is that of a student in the class. It runs under the state's lock.
    pub fn with_class_test<T>(&self, class: &str, read: impl FnOnce(&dyn Fn(&str) -> bool) -> T) -> T {
        let catalog = &self.core.state.read().catalog;
        let members: HashSet<StudentId> =
            catalog.classes.find(class).into_iter().flat_map(|class| catalog.students.of_class(class)).collect();
        read(&|name| catalog.students.look_up(name).is_some_and(|student| members.contains(&student)))
    }
}
