//! A type for each kind of number that stands for a name. Each is stored as its bare `u32`.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// A place in a table of names, counted from 0.
pub(crate) trait Id: Copy {
    fn at(index: usize) -> Self;
    fn index(self) -> usize;

    /// The ids of a table of `count` names.
    fn all(count: usize) -> impl ExactSizeIterator<Item = Self> {
        (0..count).map(Self::at)
    }
}

/// For a table whose numbers go nowhere else.
impl Id for usize {
    fn at(index: usize) -> Self {
        index
    }

    fn index(self) -> usize {
        self
    }
}

/// The entry at `id`, once the table has been filled that far with `prior`.
#[inline(always)]
pub(crate) fn grown<'a, T: Clone>(table: &'a mut Vec<T>, id: impl Id, prior: &T) -> &'a mut T {
    grown_with(table, id, || prior.clone())
}

/// As [`grown`], for a prior that is made only when it is needed.
#[inline(always)]
pub(crate) fn grown_with<T>(table: &mut Vec<T>, id: impl Id, prior: impl FnMut() -> T) -> &mut T {
    #[cold]
    fn grow<T>(table: &mut Vec<T>, length: usize, prior: impl FnMut() -> T) {
        table.resize_with(length, prior);
    }
    if table.len() <= id.index() {
        grow(table, id.index() + 1, prior);
    }
    &mut table[id.index()]
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
        pub(crate) struct $name(pub u32);

        impl Id for $name {
            #[inline(always)]
            fn at(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline(always)]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<T> Index<$name> for Vec<T> {
            type Output = T;

            #[inline(always)]
            fn index(&self, id: $name) -> &T {
                &self[id.0 as usize]
            }
        }

        impl<T> IndexMut<$name> for Vec<T> {
            #[inline(always)]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.0 as usize]
            }
        }
    };
}

id! {
    /// A student, among those of a state or of a batch.
    StudentId
}
id! {
    /// An item with the tags that a response gave it, among those of a state or of a batch.
    TaskId
}
id! {
    /// An item of the curriculum.
    ItemId
}
id! {
    /// A node of the curriculum, whatever its level.
    NodeId
}
