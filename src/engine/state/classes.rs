//! The classes, and the tokens that read them.

use std::{collections::BTreeMap, sync::Arc};

use hashbrown::{HashMap, HashSet};
use sha2::{Digest, Sha256};

use super::accounts::Accounts;
use crate::{
    store::StoredClass,
    types::{Missing, Result, StudentId, tidy},
};

/// Each class's name, by a hash of its token, so that the time of a search says nothing of any token.
#[derive(Clone, Default)]
pub(crate) struct ClassTokens(Arc<HashMap<[u8; 32], String>>);

impl ClassTokens {
    pub fn class_of(&self, token: &[u8]) -> Option<&str> {
        self.0.get(&hash(token)).map(String::as_str)
    }
}

fn hash(token: &[u8]) -> [u8; 32] {
    Sha256::digest(token).into()
}

#[derive(Default)]
pub(crate) struct Classes {
    by_name: BTreeMap<String, StoredClass>,
    pub tokens: ClassTokens,
}

impl Classes {
    pub fn set(&mut self, class: StoredClass) {
        self.remove(&class.name);
        if let Some(token) = &class.token {
            Arc::make_mut(&mut self.tokens.0).insert(hash(token.as_bytes()), class.name.clone());
        }
        self.by_name.insert(class.name.clone(), class);
    }

    pub fn remove(&mut self, name: &str) {
        if let Some(token) = self.by_name.remove(name).and_then(|class| class.token) {
            Arc::make_mut(&mut self.tokens.0).remove(&hash(token.as_bytes()));
        }
    }

    pub fn find(&self, name: &str) -> Option<&StoredClass> {
        self.by_name.get(&*tidy(name))
    }

    pub fn require(&self, name: &str) -> Result<&StoredClass> {
        self.find(name).ok_or_else(|| Missing::Class(name.into()).error(format!("there is no class {name:?}")))
    }

    /// In order of name.
    pub fn iter(&self) -> impl Iterator<Item = &StoredClass> {
        self.by_name.values()
    }
}

impl Accounts {
    /// A class's accounts in its own order, each once, with the erased ones.
    pub fn of_class(&self, class: &StoredClass) -> impl Iterator<Item = StudentId> {
        let mut listed = HashSet::new();
        class.students.iter().map(|&student| self.resolve(student)).filter(move |&student| listed.insert(student))
    }
}
