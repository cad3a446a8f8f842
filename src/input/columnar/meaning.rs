//! What a column's stored values stand for, and how they read as cells.

use std::fmt::Write;

use jiff::{SignedDuration, Timestamp, civil, fmt::temporal::DateTimePrinter, tz::Offset};

/// A dictionary can give every row the same long text.
pub(super) const MOST_BYTES_AT_ONCE: usize = 64 << 20;

/// What a stored number or string of bytes stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Meaning {
    Itself,
    Unsigned,
    Decimal { scale: i32 },
    Date,
    Clock { nanoseconds: i64 },
    Moment { nanoseconds: i64, is_utc: bool },
    Uuid,
}

/// A time as it is stored.
pub(crate) enum StoredTime {
    Number(i64),
    Moment { milliseconds: i64, is_utc: bool },
}

impl Meaning {
    /// A stored number as a time, where that needs no text.
    #[inline(always)]
    pub fn time(self, number: i64) -> Option<StoredTime> {
        let moment = |milliseconds, is_utc| Some(StoredTime::Moment { milliseconds, is_utc });
        match self {
            Self::Itself => Some(StoredTime::Number(number)),
            Self::Moment { nanoseconds: 1, is_utc } => moment(number.div_euclid(1_000_000), is_utc),
            Self::Moment { nanoseconds: 1000, is_utc } => moment(number.div_euclid(1000), is_utc),
            Self::Moment { nanoseconds, is_utc } => moment(number.checked_mul(nanoseconds / 1_000_000)?, is_utc),
            _ => None,
        }
    }

    /// What is out of range is written as the number, for the row's checks to refuse.
    #[inline]
    pub fn write_number(self, number: i64, cell: &mut String) {
        let after = |nanoseconds: i64| SignedDuration::from_nanos_i128(i128::from(number) * i128::from(nanoseconds));
        let moment = |nanoseconds| Timestamp::from_duration(after(nanoseconds)).ok();
        let printer = DateTimePrinter::new();
        let written = match self {
            Self::Itself | Self::Uuid | Self::Decimal { scale: 0 } => None,
            Self::Unsigned => write!(cell, "{}", number as u64).ok(),
            Self::Decimal { scale } => write!(cell, "{}", number as f64 / 10_f64.powi(scale)).ok(),
            Self::Date => moment(86_400_000_000_000)
                .and_then(|day| printer.print_date(&Offset::UTC.to_datetime(day).date(), &mut *cell).ok()),
            Self::Clock { nanoseconds } => {
                write!(cell, "{}", civil::Time::midnight().wrapping_add(after(nanoseconds))).ok()
            }
            Self::Moment { nanoseconds, is_utc: true } => {
                moment(nanoseconds).and_then(|at| printer.print_timestamp(&at, &mut *cell).ok())
            }
            Self::Moment { nanoseconds, .. } => {
                moment(nanoseconds).and_then(|at| printer.print_datetime(&Offset::UTC.to_datetime(at), &mut *cell).ok())
            }
        };
        written.unwrap_or_else(|| cell.push_str(itoa::Buffer::new().format(number)));
    }

    /// False if they are not valid text.
    #[inline]
    pub fn write_bytes(self, bytes: &[u8], cell: &mut String) -> bool {
        match self {
            Self::Decimal { scale } => {
                let sign = -i128::from(bytes.first() >= Some(&0x80));
                let number = bytes.iter().fold(sign, |number, &byte| number << 8 | i128::from(byte));
                _ = if scale == 0 {
                    write!(cell, "{number}")
                } else {
                    write!(cell, "{}", number as f64 / 10_f64.powi(scale))
                };
            }
            Self::Uuid => {
                for (place, byte) in bytes.iter().enumerate() {
                    _ = write!(cell, "{}{byte:02x}", if [4, 6, 8, 10].contains(&place) { "-" } else { "" });
                }
            }
            _ => match str::from_utf8(bytes) {
                Ok(text) => cell.push_str(text),
                Err(_) => {
                    cell.push_str(&String::from_utf8_lossy(bytes));
                    return false;
                }
            },
        }
        true
    }
}
