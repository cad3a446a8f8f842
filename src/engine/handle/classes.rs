//! Classes, their tokens, and lists of students.

use super::open::Engine;
use crate::{
    engine::{courses::Command, read::StudentPage, write::new_token},
    types::{Class, Result},
};

impl Engine {
    /// Makes a class, or replaces its students, who may be new. Returns the token that reads them, and nobody else, over
    /// HTTP. A class keeps its token, unless that was revoked.
    pub fn set_class(&self, name: &str, students: &[impl AsRef<str>]) -> Result<String> {
        let students = students.iter().map(|student| student.as_ref().into()).collect();
        Ok(self.set_classes(&[Class { name: name.into(), students }])?.remove(0))
    }

    /// The same for several classes, all or none.
    pub fn set_classes(&self, classes: &[Class]) -> Result<Vec<String>> {
        let with_tokens = classes.iter().map(|class| Ok((class.clone(), new_token()?)));
        self.carry_out(Command::SetClasses(with_tokens.collect::<Result<_>>()?))
    }

    /// Gives a class a new token, and ends its old one.
    pub fn replace_class_token(&self, name: &str) -> Result<String> {
        let token = new_token()?;
        self.carry_out(Command::SetClassToken { class: name.into(), token: Some(token.clone()) }).map(|()| token)
    }

    /// Ends a class's token.
    pub fn revoke_class_token(&self, name: &str) -> Result<()> {
        self.carry_out(Command::SetClassToken { class: name.into(), token: None })
    }

    /// Removes a class and its token. Its students stay.
    pub fn remove_class(&self, name: &str) -> Result<()> {
        self.carry_out(Command::RemoveClass(name.into()))
    }

    /// One class, whose students can be given to [`Self::class`] and the other queries.
    pub fn class_named(&self, name: &str) -> Result<Class> {
        self.state_reader().class(name)
    }

    /// Every class, in order of name.
    pub fn classes(&self) -> Vec<Class> {
        self.state_reader().classes()
    }

    /// The name of the class that a token reads.
    pub fn class_of_token(&self, token: impl AsRef<[u8]>) -> Option<String> {
        self.core.class_tokens.read().class_of(token.as_ref()).map(Into::into)
    }

    /// Up to `limit` students whose names come after `after`, of a class or of all.
    pub fn student_page(&self, class: Option<&str>, after: Option<&str>, limit: usize) -> Result<StudentPage> {
        self.state_reader().student_page(class, after, limit)
    }
}
