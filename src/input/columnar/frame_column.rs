//! One column of a frame's chunk, whose values read as a Parquet file's do.

use std::fmt::Write;

use arrow_array::{
    Array, ArrayRef, BooleanArray, Float32Array, Float64Array, Int64Array, LargeBinaryArray, LargeListArray,
    LargeStringArray, StringArray, StringViewArray, cast::AsArray,
};
use arrow_cast::{cast, display::array_value_to_string};
use arrow_schema::{DataType, TimeUnit};

use super::meaning::{MOST_BYTES_AT_ONCE, Meaning, StoredTime};
use crate::types::NODE_SEPARATOR;

pub(crate) enum FrameColumn {
    Flags(BooleanArray),
    Numbers(Int64Array, Meaning),
    Singles(Float32Array),
    Doubles(Float64Array),
    Texts(StringArray),
    LargeTexts(LargeStringArray),
    TextViews(StringViewArray),
    Bytes(LargeBinaryArray),
    /// Each row's place among the values.
    Categories(Int64Array, Box<Self>),
    Lists(LargeListArray, Box<Self>),
    /// It reads as Arrow prints it.
    Other(ArrayRef),
}

impl FrameColumn {
    pub fn new(array: &ArrayRef) -> Self {
        Self::of_known_type(array).unwrap_or_else(|| Self::Other(array.clone()))
    }

    fn of_known_type(array: &ArrayRef) -> Option<Self> {
        let converted = |array: &dyn Array, to| cast(array, &to).ok();
        let numbers = |array: &dyn Array| Some(converted(array, DataType::Int64)?.as_primitive().clone());
        Some(match array.data_type() {
            DataType::Boolean => Self::Flags(array.as_boolean().clone()),
            DataType::UInt64 => return None,
            whole if whole.is_integer() => Self::Numbers(numbers(array)?, Meaning::Itself),
            DataType::Timestamp(unit, zone) => {
                let nanoseconds = match unit {
                    TimeUnit::Second => 1_000_000_000,
                    TimeUnit::Millisecond => 1_000_000,
                    TimeUnit::Microsecond => 1000,
                    TimeUnit::Nanosecond => 1,
                };
                Self::Numbers(numbers(array)?, Meaning::Moment { nanoseconds, is_utc: zone.is_some() })
            }
            DataType::Float32 => Self::Singles(array.as_primitive().clone()),
            DataType::Float64 => Self::Doubles(array.as_primitive().clone()),
            DataType::Utf8 => Self::Texts(array.as_string().clone()),
            DataType::LargeUtf8 => Self::LargeTexts(array.as_string().clone()),
            DataType::Utf8View => Self::TextViews(array.as_string_view().clone()),
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView => {
                Self::Bytes(converted(array, DataType::LargeBinary)?.as_binary().clone())
            }
            DataType::Dictionary(..) => {
                let categories = array.as_any_dictionary();
                Self::Categories(numbers(categories.keys())?, Box::new(Self::new(categories.values())))
            }
            DataType::List(field) | DataType::LargeList(field) | DataType::FixedSizeList(field, _) => {
                let lists: LargeListArray = converted(array, DataType::LargeList(field.clone()))?.as_list().clone();
                let values = Box::new(Self::new(lists.values()));
                Self::Lists(lists, values)
            }
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn code(&self, row: usize) -> Option<i64> {
        match self {
            Self::Flags(flags) => flags.is_valid(row).then(|| flags.value(row).into()),
            Self::Numbers(numbers, _) | Self::Categories(numbers, _) => {
                numbers.is_valid(row).then(|| numbers.value(row))
            }
            Self::Doubles(numbers) => numbers.is_valid(row).then(|| numbers.value(row).to_bits() as i64),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn time(&self, row: usize) -> Option<StoredTime> {
        let Self::Numbers(numbers, meaning) = self else { return None };
        meaning.time(numbers.is_valid(row).then(|| numbers.value(row))?)
    }

    /// A cell that is held as text.
    #[inline(always)]
    pub fn text(&self, row: usize) -> Option<&str> {
        match self {
            Self::Texts(texts) => texts.is_valid(row).then(|| texts.value(row)),
            Self::LargeTexts(texts) => texts.is_valid(row).then(|| texts.value(row)),
            Self::TextViews(texts) => texts.is_valid(row).then(|| texts.value(row)),
            _ => None,
        }
    }

    pub fn write(&self, row: usize, cell: &mut String) -> bool {
        match self {
            Self::Flags(flags) if flags.is_valid(row) => cell.push_str(if flags.value(row) { "true" } else { "false" }),
            Self::Numbers(numbers, meaning) if numbers.is_valid(row) => meaning.write_number(numbers.value(row), cell),
            Self::Singles(numbers) if numbers.is_valid(row) => _ = write!(cell, "{}", numbers.value(row)),
            Self::Doubles(numbers) if numbers.is_valid(row) => _ = write!(cell, "{}", numbers.value(row)),
            Self::Bytes(bytes) if bytes.is_valid(row) => return Meaning::Itself.write_bytes(bytes.value(row), cell),
            Self::Categories(places, values) if places.is_valid(row) => {
                return values.write(places.value(row) as usize, cell);
            }
            Self::Lists(lists, values) if lists.is_valid(row) => {
                let (start, end) = (lists.value_offsets()[row] as usize, lists.value_offsets()[row + 1] as usize);
                return (start..end).all(|place| {
                    cell.push_str(if place > start { NODE_SEPARATOR } else { "" });
                    cell.len() > MOST_BYTES_AT_ONCE || values.write(place, cell)
                });
            }
            Self::Other(array) => {
                cell.push_str(&array_value_to_string(array, row).unwrap_or_else(|error| error.to_string()))
            }
            _ => cell.push_str(self.text(row).unwrap_or_default()),
        }
        true
    }
}
