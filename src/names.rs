//! Text numbered in order of first appearance.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Many short texts in one allocation.
#[derive(Clone, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Texts {
    text: String,
    ends: Vec<u64>,
}

impl Texts {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn push(&mut self, text: &str) -> u32 {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u64);
        (self.ends.len() - 1) as u32
    }

    #[inline]
    pub fn get(&self, number: u32) -> &str {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start as usize..self.ends[number as usize] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as u32).map(|number| self.get(number))
    }
}

/// Distinct texts that can be found by number or by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    texts: Texts,
    numbers: HashTable<u32>,
    hasher: RandomState,
}

impl Names {
    pub fn len(&self) -> usize {
        self.texts.len()
    }

    #[inline]
    pub fn get(&self, number: u32) -> &str {
        self.texts.get(number)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.texts.iter()
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        self.numbers.find(self.hasher.hash_one(name), |&number| self.texts.get(number) == name).copied()
    }

    /// The number of `name`, which is the next free one if the name is new.
    #[inline]
    pub fn intern(&mut self, name: &str) -> u32 {
        self.find(name).unwrap_or_else(|| self.push(name))
    }

    /// Numbers a name known to be new. An empty name takes a number but cannot be found.
    pub fn push(&mut self, name: &str) -> u32 {
        let number = self.texts.push(name);
        if !name.is_empty() {
            let Self { texts, numbers, hasher } = self;
            numbers.insert_unique(hasher.hash_one(name), number, |&other| hasher.hash_one(texts.get(other)));
        }
        number
    }
}
