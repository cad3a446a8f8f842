//! Making and changing classes and their tokens.

use super::{
    enrolment::{Enrolment, check_given_name},
    writer::Writer,
};
use crate::{
    store::{Entry, Fact, StoredClass, random_bytes, to_bytes},
    types::{Class, Invalid, Result, tidy},
};

impl Writer<'_> {
    /// Returns each one's token. A class keeps the one that it has, and else takes the one beside it.
    pub fn set_classes(&mut self, classes: &[(Class, String)]) -> Result<Vec<String>> {
        let (mut enrolment, mut tokens, mut changed) = (Enrolment::default(), Vec::new(), Vec::new());
        let state = self.core.state.read();
        let (accounts, mut names) = (&state.catalog.students, hashbrown::HashSet::new());
        for (Class { name, students }, spare_token) in classes {
            let (name, before) = (tidy(name).into_owned(), state.catalog.classes.find(name));
            check_given_name("class", &name)?;
            if !names.insert(name.clone()) {
                return Err(Invalid::Argument
                    .error(format!("the class {name:?} is given twice; give all its students at once")));
            }
            let erased = before
                .iter()
                .flat_map(|class| accounts.of_class(class))
                .filter(|&student| !accounts.is_current(student));
            let students = students
                .iter()
                .map(|name| enrolment.number(accounts, name))
                .chain(erased.map(Ok))
                .collect::<Result<_>>()?;
            let token = before.and_then(|class| class.token.clone()).unwrap_or_else(|| spare_token.clone());
            let class = StoredClass { name, students, token: Some(token.clone()) };
            changed.extend((Some(&class) != before).then(|| to_bytes(&class)));
            tokens.push(token);
        }
        drop(state);
        self.commit_entries(enrolment.entries().chain(changed.iter().map(|class| Entry::Fact(Fact::Class(class)))))?;
        Ok(tokens)
    }

    pub fn set_class_token(&mut self, name: &str, token: Option<String>) -> Result<()> {
        let class = StoredClass { token, ..self.core.state.read().catalog.classes.require(name)?.clone() };
        self.commit_entries([Entry::Fact(Fact::Class(&to_bytes(&class)))])
    }

    pub fn remove_class(&mut self, name: &str) -> Result<()> {
        let name = self.core.state.read().catalog.classes.require(name)?.name.clone();
        self.commit_entries([Entry::Fact(Fact::ClassRemoved(&name))])
    }
}

/// It begins with a letter, so that no spreadsheet or command line takes it for anything else.
pub(crate) fn new_token() -> Result<String> {
    Ok(random_bytes::<24>()?.iter().fold("class-".to_owned(), |token, byte| format!("{token}{byte:02x}")))
}
