//! Logs, tables and request bodies into batches. It knows no engine.

mod annotation_columns;
mod arrange;
mod checks;
mod collector;
mod delimited;
mod fast_path;
mod files;
mod formats;
mod header;
mod item_columns;
mod json;
mod limits;
mod outcomes;
mod parquet;
mod parquet_rows;
mod reader;
mod reading;
mod recognition;
mod request;
mod sheet;
mod stream;
mod table_rows;
mod table_shape;
mod tables;
mod times;
mod values;
mod workbook;

pub use self::{files::expand, reader::Reader};
pub(crate) use self::{
    files::{is_passed_over, sort_by_name, unreadable, walk},
    reading::{Growth, Part, Reading},
    request::BodyReader,
    stream::Input,
    values::number,
};
