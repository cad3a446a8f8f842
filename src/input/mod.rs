//! Logs, tables and request bodies into batches. It knows no engine.

mod annotation_columns;
mod arrange;
mod checks;
mod collector;
mod columnar;
mod columnar_rows;
mod delimited;
mod document;
mod fast_path;
mod files;
mod formats;
mod header;
mod item_columns;
mod json;
mod limits;
mod messages;
mod outcomes;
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

#[cfg(feature = "python")]
pub(crate) use self::columnar::Frame;
pub(crate) use self::{
    document::Document,
    files::{is_passed_over, sort_by_name, unreadable, walk},
    messages::Message,
    reading::{Growth, Part, Reading},
    request::BodyReader,
    stream::Input,
    times::TimeReader,
    values::number,
};
pub use self::{files::expand, reader::Reader};
