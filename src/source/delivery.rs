//! What a source tells of its input.

use crate::types::{BadRow, Summary};

/// News of one file. Bad rows come in a delivery of their own, before the rows around them are applied.
#[derive(Debug, Default)]
pub(crate) struct Delivery {
    pub file: String,
    /// The format and columns, the first time that the file is read.
    pub recognised: Option<String>,
    pub summary: Summary,
    /// Bad rows, or the refusal of the whole file as a row without text.
    pub rejected: Vec<BadRow>,
}
