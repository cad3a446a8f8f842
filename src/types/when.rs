//! What is known of a response's time, and how exactly.

use serde::{Deserialize, Serialize};

use super::time::Time;

/// The smallest unit that a time was written with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Precision {
    Millisecond,
    Second,
    Minute,
    Day,
}

impl Precision {
    #[inline]
    pub fn milliseconds(self) -> i64 {
        [1, 1000, 60_000, Time::DAY][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    Unknown,
    /// The beginning of the millisecond, second, minute or day that came with the response.
    Given(Time, Precision),
    /// Not given: the moment at which the response arrived.
    Arrival(Time),
}

impl When {
    pub fn exactly(time: Time) -> Self {
        Self::Given(time, Precision::Millisecond)
    }

    #[inline]
    pub fn time(self) -> Option<Time> {
        match self {
            Self::Unknown => None,
            Self::Given(time, _) | Self::Arrival(time) => Some(time),
        }
    }

    #[inline]
    pub fn precision(self) -> Option<Precision> {
        if let Self::Given(_, precision) = self { Some(precision) } else { None }
    }

    /// Whether it was given with a time of day.
    pub fn has_clock(self) -> bool {
        self.precision().is_some_and(|unit| unit != Precision::Day)
    }

    /// The last moment that it may stand for.
    #[inline]
    pub fn last_moment(self) -> Option<Time> {
        self.time().map(|time| Time(time.0 + self.precision().map_or(0, |unit| unit.milliseconds() - 1)))
    }

    /// Three bits for the kind, and the milliseconds (0 if unknown). These are stored.
    #[inline]
    pub fn to_parts(self) -> (u8, i64) {
        match self {
            Self::Unknown => (0, 0),
            Self::Given(time, precision) => ([4, 1, 5, 2][precision as usize], time.0),
            Self::Arrival(time) => (3, time.0),
        }
    }

    #[inline]
    pub fn from_parts(kind: u8, milliseconds: i64) -> Self {
        let precision = match kind & 7 {
            0 => return Self::Unknown,
            3 => return Self::Arrival(Time(milliseconds)),
            // Format 1 stored every time of day as this kind.
            1 if milliseconds % 1000 == 0 => Precision::Second,
            2 => Precision::Day,
            5 => Precision::Minute,
            _ => Precision::Millisecond,
        };
        Self::Given(Time(milliseconds), precision)
    }
}
