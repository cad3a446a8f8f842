//! Running means, which follow a log that changes.

use super::lanes::Real;

/// They remember about this many responses.
const MEMORY: f32 = 200.0;

/// A mean, and the share by which the next value moves it, which is near 1/n.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Running<T> {
    pub mean: T,
    pub rate: T,
}

impl<T: Real> Running<T> {
    #[inline(always)]
    pub fn with(self, value: T) -> Self {
        let Self { mean, rate } = self;
        Self {
            mean: mean + rate * (value - mean),
            rate: (rate - rate * rate).at_least(rate.at_most(T::all(1.0 / MEMORY))),
        }
    }
}
