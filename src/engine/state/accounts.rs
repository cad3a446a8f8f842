//! Students' names, and what has become of those who were merged or erased.

use std::borrow::Cow;

use hashbrown::HashMap;

use crate::{
    store::SaltedHash,
    types::{Batch, Id, Missing, Names, Result, Shard, StudentId, tidy},
};

#[derive(Default)]
pub(crate) struct Accounts {
    /// A replica holds only the students of its own.
    pub shard: Option<Shard>,
    names: Names<StudentId>,
    merged: HashMap<StudentId, StudentId>,
    /// With the hashes of their names.
    erased: HashMap<StudentId, SaltedHash>,
    /// Those of them whose names and entries are still in the state's files.
    unscrubbed: Vec<StudentId>,
}

impl Accounts {
    pub fn push(&mut self, name: &str) {
        self.names.push(name);
    }

    pub fn merge(&mut self, from: StudentId, into: StudentId) {
        self.merged.insert(from, into);
    }

    pub fn erase(&mut self, student: StudentId, name: SaltedHash) {
        self.unscrubbed.extend((!self.get(student).is_empty()).then_some(student));
        self.names.forget(student);
        self.erased.insert(student, name);
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn merges(&self) -> usize {
        self.merged.len()
    }

    pub fn unscrubbed(&self) -> &[StudentId] {
        &self.unscrubbed
    }

    /// Empty for one who is erased.
    #[inline]
    pub fn get(&self, student: StudentId) -> &str {
        if self.erased.contains_key(&student) { "" } else { self.names.get(student) }
    }

    /// Neither erased nor merged into another.
    pub fn is_current(&self, student: StudentId) -> bool {
        !self.get(student).is_empty() && !self.merged.contains_key(&student)
    }

    pub fn current(&self) -> impl Iterator<Item = (StudentId, &str)> {
        StudentId::all(self.len())
            .filter(|&student| self.is_current(student))
            .map(|student| (student, self.names.get(student)))
    }

    /// Every number's name, which is empty unless it is current.
    pub fn current_names(&self) -> Names<StudentId> {
        if self.merged.is_empty() && self.unscrubbed.is_empty() {
            return self.names.clone();
        }
        let mut names = Names::default();
        StudentId::all(self.len())
            .for_each(|student| _ = names.push(if self.is_current(student) { self.get(student) } else { "" }));
        names
    }

    /// The account that a student's has become part of, or else their own.
    pub fn resolve(&self, student: StudentId) -> StudentId {
        std::iter::successors(Some(student), |student| self.merged.get(student).copied()).last().unwrap_or(student)
    }

    /// For each account that others have become part of, those.
    pub fn former(&self) -> HashMap<StudentId, Vec<StudentId>> {
        let mut former = HashMap::<_, Vec<_>>::new();
        self.merged.keys().for_each(|&from| former.entry(self.resolve(from)).or_default().push(from));
        former.values_mut().for_each(|all| all.sort_unstable());
        former
    }

    /// The account of a name as it is stored.
    pub fn find(&self, name: &str) -> Option<StudentId> {
        self.names.find(name).map(|student| self.resolve(student))
    }

    /// The account of a name in a query.
    pub fn look_up(&self, name: &str) -> Option<StudentId> {
        self.names.look_up(name).map(|student| self.resolve(student))
    }

    /// The same where `None` stands for a new student, which another shard's must not pass for.
    pub fn look_up_own(&self, name: &str) -> Result<Option<StudentId>> {
        match (self.look_up(name), self.shard) {
            (None, Some(shard)) => shard.check(&tidy(name)).map(|()| None).map_err(|elsewhere| elsewhere.error(name)),
            (found, _) => Ok(found),
        }
    }

    pub fn require(&self, name: &str) -> Result<StudentId> {
        self.look_up_own(name)?.ok_or_else(|| Missing::student(name))
    }

    /// A name as it is stored, or would be.
    pub fn spelling<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if self.names.find(name).is_some() { name.into() } else { tidy(name) }
    }

    pub fn erased_as(&self, name: &SaltedHash) -> impl Iterator<Item = StudentId> {
        self.erased.iter().filter(move |(_, hash)| *hash == name).map(|(&student, _)| self.resolve(student))
    }

    /// What holds a batch, with each merged student under their present name.
    pub fn following_merges<'a, T: Clone>(
        &self,
        holder: &'a T,
        batch: &Batch,
        batch_of: fn(&mut T) -> &mut Batch,
    ) -> Cow<'a, T> {
        let present = |name: &str| {
            let student = self.names.find(name).filter(|student| self.merged.contains_key(student))?;
            Some(self.get(self.resolve(student)))
        };
        let mut holder = Cow::Borrowed(holder);
        if !self.merged.is_empty() && batch.students.iter().any(|name| present(name).is_some()) {
            batch_of(holder.to_mut()).rename_students(present);
        }
        holder
    }
}
