//! Append-only bytes, stored as pages that never change and a tail that travels with its owner.

use super::generations::{Estimates, PAGE_BYTES, PageKey};
use crate::types::Result;

#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct PagedLog {
    pub pages: u32,
    pub tail: Vec<u8>,
}

impl PagedLog {
    /// Turns the whole tail into a page.
    pub fn close_page(&mut self, key: PageKey, estimates: &Estimates) {
        estimates.add_page(key, self.pages, &std::mem::take(&mut self.tail));
        self.pages += 1;
    }

    /// Turns as much of the tail into pages as fills them.
    #[inline]
    pub fn close_full_pages(&mut self, key: PageKey, estimates: &Estimates) {
        if self.tail.len() >= PAGE_BYTES {
            let (pages, rest) = self.tail.as_chunks::<PAGE_BYTES>();
            let rest = rest.to_vec();
            for page in pages {
                estimates.add_page(key, self.pages, page);
                self.pages += 1;
            }
            self.tail = rest;
        }
    }

    pub fn read(&self, key: PageKey, estimates: &Estimates) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.pages as usize * PAGE_BYTES + self.tail.len());
        for page in 0..self.pages {
            estimates.read_page(key, page, &mut bytes)?;
        }
        bytes.extend_from_slice(&self.tail);
        Ok(bytes)
    }
}
