//! Text numbered in order of first appearance.

use std::{borrow::Cow, hash::BuildHasher, marker::PhantomData};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::ids::Id;

/// A name as files and requests store it, so that spellings which look the same are the same: without padding, with
/// accents composed (macOS writes them apart) and with plain spaces for no-break ones.
pub(crate) fn tidy(name: &str) -> Cow<'_, str> {
    let name = name.trim();
    if name.is_ascii() || (is_nfc(name) && !name.contains('\u{a0}')) {
        return name.into();
    }
    name.nfc().map(|letter| if letter == '\u{a0}' { ' ' } else { letter }).collect()
}

/// Many short texts in one allocation.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    text: String,
    ends: Vec<u64>,
}

impl Texts {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u64);
    }

    #[inline]
    pub fn get(&self, number: usize) -> &str {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[number] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|number| self.get(number))
    }
}

/// A name's number beside its key, so that a short name is found without a look at the texts.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
struct NameSlot {
    key: u64,
    number: u32,
}

/// The longest name that is its own key.
const SHORT: usize = 7;

/// Distinct texts that can be found by number or by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names<I = usize> {
    texts: Texts,
    numbers: HashTable<NameSlot>,
    hasher: RandomState,
    id: PhantomData<I>,
}

impl<I: Id> Names<I> {
    pub fn len(&self) -> usize {
        self.texts.len()
    }

    #[inline]
    pub fn get(&self, id: I) -> &str {
        self.texts.get(id.index())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.texts.iter()
    }

    #[inline(always)]
    pub fn find(&self, name: &str) -> Option<I> {
        let key = self.key(name)?;
        let hash = self.hasher.hash_one(key);
        let slot = if name.len() <= SHORT {
            self.numbers.find(hash, |slot| slot.key == key)
        } else {
            self.numbers.find(hash, |slot| slot.key == key && self.texts.get(slot.number as usize) == name)
        };
        slot.map(|slot| I::at(slot.number as usize))
    }

    /// As [`Self::find`] for a name in a query, which may have been stored [`tidy`].
    pub fn look_up(&self, name: &str) -> Option<I> {
        self.find(name).or_else(|| self.find(&tidy(name)))
    }

    /// A short name's bytes and length, gathered without a branch on the length; a long name's hash.
    #[inline(always)]
    fn key(&self, name: &str) -> Option<u64> {
        let (bytes, last) = (name.as_bytes(), name.len().checked_sub(1)?);
        Some(match bytes.len() {
            ..=SHORT => (0..SHORT).fold(last as u64, |key, index| key << 8 | u64::from(bytes[index.min(last)])),
            _ => self.hasher.hash_one(name) | 1 << 63,
        })
    }

    /// The number of `name`, which is the next free one if the name is new.
    #[inline]
    pub fn intern(&mut self, name: &str) -> I {
        self.find(name).unwrap_or_else(|| self.push(name))
    }

    /// Its name can no longer be found, and may be numbered anew.
    pub fn forget(&mut self, id: I) {
        let hash = self.key(self.get(id)).map(|key| self.hasher.hash_one(key));
        let slot = hash.and_then(|hash| self.numbers.find_entry(hash, |slot| slot.number as usize == id.index()).ok());
        slot.map(|slot| slot.remove());
    }

    /// Numbers a name known to be new. An empty name takes a number but cannot be found.
    pub fn push(&mut self, name: &str) -> I {
        let number = self.texts.len() as u32;
        self.texts.push(name);
        if let Some(key) = self.key(name) {
            let Self { numbers, hasher, .. } = self;
            numbers.insert_unique(hasher.hash_one(key), NameSlot { key, number }, |slot| hasher.hash_one(slot.key));
        }
        I::at(number as usize)
    }
}
