//! Keeping a class's token to its class.

use crate::{
    engine::Engine,
    types::{Error, Invalid, Result, tidy},
};

#[derive(Clone, Copy)]
pub(crate) struct Confinement<'a> {
    pub(super) engine: &'a Engine,
    pub(super) name: &'a str,
}

impl Confinement<'_> {
    /// The same whatever was asked for, and whether or not that exists.
    pub fn refusal() -> Error {
        Invalid::OutsideClass.error("this token reads its own class's students and nothing else; use another")
    }

    pub(super) fn check_students(self, students: &[impl AsRef<str>]) -> Result<()> {
        let are_in_class = self
            .engine
            .state_reader()
            .with_class_test(self.name, |is_member| students.iter().all(|name| is_member(name.as_ref())));
        are_in_class.then_some(()).ok_or_else(Self::refusal)
    }

    pub(super) fn check_class(self, name: &str) -> Result<()> {
        (tidy(name) == self.name).then_some(()).ok_or_else(Self::refusal)
    }

    /// Puts the class where none is named.
    pub(super) fn narrow(self, class: &mut Option<String>) -> Result<()> {
        self.check_class(class.get_or_insert_with(|| self.name.into()))
    }
}
