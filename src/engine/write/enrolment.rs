//! Numbering the students whom a decision or a class names before they have answered anything.

use crate::{
    engine::state::Accounts,
    store::{Entry, Fact},
    types::{Id, Invalid, MAX_ID_BYTES, Names, Result, StudentId, check_name},
};

/// It holds only under the writer who read the accounts.
#[derive(Default)]
pub(super) struct Enrolment(Names<StudentId>);

impl Enrolment {
    pub fn number(&mut self, accounts: &Accounts, name: &str) -> Result<StudentId> {
        if let Some(known) = accounts.look_up_own(name)? {
            return Ok(known);
        }
        let name = accounts.spelling(name);
        check_given_name("student", &name)?;
        Ok(StudentId::at(accounts.len() + self.0.intern(&name).index()))
    }

    /// These come before any entry that uses the numbers.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.0.iter().map(|name| Entry::Fact(Fact::Student(name)))
    }
}

pub(super) fn check_given_name(what: &str, name: &str) -> Result<()> {
    match name {
        "" => Err(format!("a {what}'s name is empty; give one")),
        _ => check_name(what, name, MAX_ID_BYTES),
    }
    .map_err(|reason| Invalid::Argument.error(reason))
}
