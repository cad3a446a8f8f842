//! One Parquet column's values as the text of cells.

use std::fmt::Write;

use jiff::{SignedDuration, Timestamp, civil, fmt::temporal::DateTimePrinter, tz::Offset};
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit},
    column::reader::ColumnReader,
    data_type::{ByteArray, FixedLenByteArray, Int96},
    errors::Result,
    schema::types::ColumnDescriptor,
};

use crate::input::values::NODE_SEPARATOR;

/// What a stored number or string of bytes stands for.
#[derive(Clone, Copy)]
enum Meaning {
    Itself,
    Unsigned,
    Decimal { scale: i32 },
    Date,
    Clock { nanoseconds: i64 },
    Moment { nanoseconds: i64, is_utc: bool },
    Uuid,
}

/// The values in hand. A column uses one of these.
#[derive(Default)]
struct Values {
    truths: Vec<bool>,
    shorts: Vec<i32>,
    longs: Vec<i64>,
    moments: Vec<Int96>,
    floats: Vec<f32>,
    doubles: Vec<f64>,
    texts: Vec<ByteArray>,
    fixed: Vec<FixedLenByteArray>,
}

pub(super) struct Column {
    reader: ColumnReader,
    meaning: Meaning,
    /// The definition level at which a value is there.
    present: i16,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: Values,
    next_level: usize,
    next_value: usize,
}

/// A nested column's path with dots, less the wrappers of a list.
pub(super) fn name(column: &ColumnDescriptor) -> String {
    match column.path().parts() {
        [path @ .., list, _]
            if column.max_rep_level() > 0 && !path.is_empty() && ["list", "bag"].contains(&&**list) =>
        {
            path.join(".")
        }
        path => path.join("."),
    }
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        let nanoseconds = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(kind)), _) => {
                Self::Moment { nanoseconds: nanoseconds(&kind.unit), is_utc: kind.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Time(kind)), _) => Self::Clock { nanoseconds: nanoseconds(&kind.unit) },
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (_, ConvertedType::TIMESTAMP_MILLIS) => Self::Moment { nanoseconds: 1_000_000, is_utc: true },
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Moment { nanoseconds: 1000, is_utc: true },
            (_, ConvertedType::DATE) => Self::Date,
            (_, ConvertedType::DECIMAL) => Self::Decimal { scale: column.type_scale() },
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Self::Unsigned,
            _ => Self::Itself,
        }
    }

    /// What is out of range is written as the number, for the row's checks to refuse.
    #[inline]
    fn write_number(self, number: i64, cell: &mut String) {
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
    fn write_bytes(self, bytes: &[u8], cell: &mut String) -> bool {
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

impl Column {
    pub fn new(reader: ColumnReader, column: &ColumnDescriptor) -> Self {
        let (definitions, repetitions, values, next_level, next_value) = Default::default();
        Self {
            reader,
            meaning: Meaning::of(column),
            present: column.max_def_level(),
            definitions,
            repetitions,
            values,
            next_level,
            next_value,
        }
    }

    /// Takes the next rows in hand, and returns how many there were.
    pub fn decode(&mut self, rows: usize) -> Result<usize> {
        (self.next_level, self.next_value) = (0, 0);
        self.definitions.clear();
        self.repetitions.clear();
        macro_rules! read_into {
            ($($kind:ident => $values:ident),*) => {
                match &mut self.reader {$(
                    ColumnReader::$kind(reader) => {
                        self.values.$values.clear();
                        reader.read_records(rows, Some(&mut self.definitions), Some(&mut self.repetitions), &mut self.values.$values)
                    }
                )*}
            };
        }
        let read = read_into!(
            BoolColumnReader => truths, Int32ColumnReader => shorts, Int64ColumnReader => longs,
            Int96ColumnReader => moments, FloatColumnReader => floats, DoubleColumnReader => doubles,
            ByteArrayColumnReader => texts, FixedLenByteArrayColumnReader => fixed
        );
        read.map(|(rows, ..)| rows)
    }

    /// Writes the next row's cell, with a list as several nodes. False if it is not valid text.
    #[inline]
    pub fn write_next(&mut self, cell: &mut String) -> bool {
        let mut is_valid = true;
        loop {
            if self.definitions.get(self.next_level).is_none_or(|&level| level == self.present) {
                is_valid &= self.write_value(self.next_value, cell);
                self.next_value += 1;
            }
            self.next_level += 1;
            if self.repetitions.get(self.next_level).is_none_or(|&level| level == 0) {
                return is_valid;
            }
            cell.push_str(NODE_SEPARATOR);
        }
    }

    #[inline]
    fn write_value(&self, place: usize, cell: &mut String) -> bool {
        let (values, meaning) = (&self.values, self.meaning);
        match self.reader {
            ColumnReader::BoolColumnReader(_) => cell.push_str(if values.truths[place] { "true" } else { "false" }),
            ColumnReader::Int32ColumnReader(_) if matches!(meaning, Meaning::Unsigned) => {
                meaning.write_number((values.shorts[place] as u32).into(), cell)
            }
            ColumnReader::Int32ColumnReader(_) => meaning.write_number(values.shorts[place].into(), cell),
            ColumnReader::Int64ColumnReader(_) => meaning.write_number(values.longs[place], cell),
            ColumnReader::Int96ColumnReader(_) => {
                Meaning::Moment { nanoseconds: 1_000_000, is_utc: true }
                    .write_number(values.moments[place].to_millis(), cell);
            }
            ColumnReader::FloatColumnReader(_) => _ = write!(cell, "{}", values.floats[place]),
            ColumnReader::DoubleColumnReader(_) => _ = write!(cell, "{}", values.doubles[place]),
            ColumnReader::ByteArrayColumnReader(_) => return meaning.write_bytes(values.texts[place].data(), cell),
            ColumnReader::FixedLenByteArrayColumnReader(_) => {
                return meaning.write_bytes(values.fixed[place].data(), cell);
            }
        }
        true
    }
}
