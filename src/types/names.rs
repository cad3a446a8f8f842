//! Text numbered in order of first appearance.

use std::{borrow::Cow, hash::BuildHasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use unicode_normalization::{UnicodeNormalization, is_nfc};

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
pub(crate) struct Names {
    texts: Texts,
    numbers: HashTable<NameSlot>,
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

    #[inline(always)]
    pub fn find(&self, name: &str) -> Option<u32> {
        let key = self.key(name)?;
        let hash = self.hasher.hash_one(key);
        let slot = if name.len() <= SHORT {
            self.numbers.find(hash, |slot| slot.key == key)
        } else {
            self.numbers.find(hash, |slot| slot.key == key && self.texts.get(slot.number) == name)
        };
        slot.map(|slot| slot.number)
    }

    /// As [`Self::find`] for a name in a query, which may have been stored [`tidy`].
    pub fn look_up(&self, name: &str) -> Option<u32> {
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
    pub fn intern(&mut self, name: &str) -> u32 {
        self.find(name).unwrap_or_else(|| self.push(name))
    }

    /// Numbers a name known to be new. An empty name takes a number but cannot be found.
    pub fn push(&mut self, name: &str) -> u32 {
        let number = self.texts.push(name);
        if let Some(key) = self.key(name) {
            let Self { numbers, hasher, .. } = self;
            numbers.insert_unique(hasher.hash_one(key), NameSlot { key, number }, |slot| hasher.hash_one(slot.key));
        }
        number
    }
}
