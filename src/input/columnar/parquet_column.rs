//! One Parquet column's values as the text of cells.

use std::{fmt::Write, ops::Range};

use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type},
    column::reader::ColumnReader,
    data_type::{ByteArray, FixedLenByteArray, Int96},
    errors::Result,
    file::reader::RowGroupReader,
    schema::types::ColumnDescriptor,
};

use super::{
    meaning::{MOST_BYTES_AT_ONCE, Meaning, StoredTime},
    parquet_dictionary::numbered,
};
use crate::types::{NODE_SEPARATOR, Texts};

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

pub(crate) struct ParquetColumn {
    reader: ColumnReader,
    meaning: Meaning,
    /// The definition level at which a value is there.
    present: i16,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: Values,
    /// The texts that the values are the numbers of, if they are.
    dictionary: Option<Texts>,
    /// Where each row's values begin, and the last one's end. Empty if each row has just one.
    starts: Vec<usize>,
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
}

impl ParquetColumn {
    pub(super) fn open(group: &dyn RowGroupReader, place: usize) -> Result<Self> {
        let column = group.metadata().column(place).column_descr();
        let (meaning, present) = (Meaning::of(column), column.max_def_level());
        let is_text = column.physical_type() == Type::BYTE_ARRAY && meaning == Meaning::Itself;
        let numbered = is_text.then(|| numbered(group.get_column_page_reader(place)?, column)).transpose()?;
        let (dictionary, reader) = numbered.flatten().unzip();
        let reader = reader.map_or_else(|| group.get_column_reader(place), Ok)?;
        let (definitions, repetitions, values, starts) = Default::default();
        Ok(Self { reader, meaning, present, definitions, repetitions, values, dictionary, starts })
    }

    /// Takes the next rows in hand, and returns how many there were.
    pub(super) fn decode(&mut self, rows: usize) -> Result<usize> {
        self.starts.clear();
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
        let (rows, values, levels) = read?;
        if (values, levels) != (rows, rows) {
            let mut seen = 0;
            for (place, &level) in self.definitions.iter().enumerate() {
                self.starts.extend(self.repetitions.get(place).is_none_or(|&level| level == 0).then_some(seen));
                seen += usize::from(level == self.present);
            }
            self.starts.push(seen);
        }
        Ok(rows)
    }

    #[inline(always)]
    fn places(&self, row: usize) -> Range<usize> {
        if self.starts.is_empty() { row..row + 1 } else { self.starts[row]..self.starts[row + 1] }
    }

    #[inline(always)]
    pub fn code(&self, row: usize) -> Option<i64> {
        let place = Some(self.places(row)).filter(|places| places.len() == 1)?.start;
        match self.reader {
            ColumnReader::BoolColumnReader(_) => Some(self.values.truths[place].into()),
            ColumnReader::Int32ColumnReader(_) => Some(self.values.shorts[place].into()),
            ColumnReader::Int64ColumnReader(_) => Some(self.values.longs[place]),
            ColumnReader::DoubleColumnReader(_) => Some(self.values.doubles[place].to_bits() as i64),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn time(&self, row: usize) -> Option<StoredTime> {
        let is_whole = matches!(self.reader, ColumnReader::Int32ColumnReader(_) | ColumnReader::Int64ColumnReader(_));
        self.meaning.time(self.code(row).filter(|_| is_whole && self.dictionary.is_none())?)
    }

    #[inline]
    pub fn write(&self, row: usize, cell: &mut String) -> bool {
        let (places, mut is_valid) = (self.places(row), true);
        for place in places.clone() {
            if place > places.start {
                cell.push_str(NODE_SEPARATOR);
            }
            is_valid &= self.write_value(place, cell);
            if cell.len() > MOST_BYTES_AT_ONCE {
                break;
            }
        }
        is_valid
    }

    #[inline]
    fn write_value(&self, place: usize, cell: &mut String) -> bool {
        let (values, meaning) = (&self.values, self.meaning);
        match self.reader {
            ColumnReader::BoolColumnReader(_) => cell.push_str(if values.truths[place] { "true" } else { "false" }),
            ColumnReader::Int32ColumnReader(_) if let Some(texts) = &self.dictionary => {
                cell.push_str(texts.get(values.shorts[place] as usize))
            }
            ColumnReader::Int32ColumnReader(_) if meaning == Meaning::Unsigned => {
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
