//! A column of texts as their numbers in its dictionary, so that each is looked at only once.
//!
//! The library gives such a column text by text. Its pages hold only numbers, though, so it is handed them as those of a
//! column of integers whose dictionary is 0, 1, 2 and so on.

use std::{collections::VecDeque, sync::Arc};

use parquet::{
    basic::{Encoding, Type as PhysicalType},
    column::{
        page::{Page, PageMetadata, PageReader},
        reader::{ColumnReader, get_column_reader},
    },
    errors::Result,
    schema::types::{ColumnDescriptor, Type},
};

use crate::types::Texts;

/// The texts, and a reader of their numbers, unless some page does without the dictionary or some text is not valid.
pub(super) fn numbered(pages: Box<dyn PageReader>, column: &ColumnDescriptor) -> Result<Option<(Texts, ColumnReader)>> {
    let (mut texts, mut kept) = (Texts::default(), VecDeque::new());
    for page in pages {
        let mut page = page?;
        let is_numbered = matches!(page.encoding(), Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY);
        match &mut page {
            Page::DictionaryPage { buf, num_values, .. } if let Some(own) = texts_of(buf, *num_values) => {
                (texts, *buf) = (own, (0..*num_values).flat_map(u32::to_le_bytes).collect());
            }
            Page::DataPage { .. } | Page::DataPageV2 { .. } if is_numbered => {}
            _ => return Ok(None),
        }
        kept.push_back(page);
    }
    let integers = Type::primitive_type_builder(column.name(), PhysicalType::INT32).build()?;
    let integers = ColumnDescriptor::new(
        Arc::new(integers),
        column.max_def_level(),
        column.max_rep_level(),
        column.path().clone(),
    );
    Ok(Some((texts, get_column_reader(Arc::new(integers), Box::new(Pages(kept))))))
}

/// Each text follows its length.
fn texts_of(mut page: &[u8], count: u32) -> Option<Texts> {
    let mut texts = Texts::default();
    for _ in 0..count {
        let (length, rest) = page.split_first_chunk()?;
        let text;
        (text, page) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        texts.push(str::from_utf8(text).ok()?);
    }
    Some(texts)
}

struct Pages(VecDeque<Page>);

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.0.pop_front().map(Ok)
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        Ok(self.0.pop_front())
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        let facts = |page: &Page| PageMetadata {
            num_rows: None,
            num_levels: Some(page.num_values() as usize),
            is_dict: page.is_dictionary_page(),
        };
        Ok(self.0.front().map(facts))
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.get_next_page().map(drop)
    }
}
