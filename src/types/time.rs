//! Moments in time.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::{Error, Invalid};

/// A moment, in milliseconds since 1970-01-01T00:00:00Z. It reads and prints as RFC 3339.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
    utoipa::ToSchema,
)]
#[schema(value_type = String, format = DateTime)]
pub struct Time(pub i64);

impl Time {
    /// Milliseconds in a day.
    pub const DAY: i64 = 86_400_000;
    /// Milliseconds in the model's month of 30 days.
    pub const MONTH: i64 = 30 * Self::DAY;

    /// Stands for the present where that is not known, since no response is ahead of it.
    pub(crate) const FAR_FUTURE: Self = Self(253_370_764_800_000);

    /// The system clock.
    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_millisecond())
    }

    /// The latest 1 September (UTC) at or before this moment.
    pub fn school_year_start(self) -> Self {
        let utc = jiff::tz::TimeZone::UTC;
        let date = utc.to_datetime(self.timestamp()).date();
        let september = jiff::civil::Date::new(date.year() - i16::from(date.month() < 9), 9, 1);
        september.and_then(|day| utc.to_timestamp(day.into())).map_or(self, |start| Self(start.as_millisecond()))
    }

    /// The date in UTC, as 2025-05-20.
    pub(crate) fn date(self) -> String {
        jiff::tz::TimeZone::UTC.to_datetime(self.timestamp()).date().to_string()
    }

    /// To the second, as 2025-05-20 09:30:00 UTC.
    #[cfg(feature = "report")]
    pub(crate) fn date_and_time(self) -> String {
        self.timestamp().strftime("%F %T UTC").to_string()
    }

    fn timestamp(self) -> jiff::Timestamp {
        let limit = if self.0 < 0 { jiff::Timestamp::MIN } else { jiff::Timestamp::MAX };
        jiff::Timestamp::from_millisecond(self.0).unwrap_or(limit)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timestamp().fmt(out)
    }
}

impl FromStr for Time {
    type Err = Error;

    /// Reads RFC 3339, or an ISO date with or without a time of day, taken as UTC.
    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse::<jiff::Timestamp>()
            .or_else(|_| jiff::tz::TimeZone::UTC.to_timestamp(text.parse()?))
            .map(|moment| Self(moment.as_millisecond()))
            .map_err(|_| {
                Invalid::Argument
                    .error(format!("{text:?} is not a date; write it as 2025-05-20 or 2025-05-20T09:30:00Z"))
            })
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { serializer.serialize_i64(self.0) }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}
