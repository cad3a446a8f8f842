//! Finding a table's header below any title rows, and matching rows to it.

use super::{
    delimited::{Dialect, Record, Splitter, first_line},
    header::Header,
    limits::{MAX_COLUMNS, WHOLE_HEAD, too_long, too_wide},
};
use crate::{config::InputSettings, types::Texts};

/// A header is looked for in this many first lines.
const SEARCHED_LINES: u64 = 100;
/// Where a table begins, and the checks that every row of it must pass.
#[derive(Clone)]
pub(super) struct TableShape {
    pub dialect: Dialect,
    pub names: Vec<String>,
    /// The header's last line.
    pub header_line: u64,
    /// How many cells a row must have.
    pub reach: usize,
}

impl TableShape {
    /// Finds the first line that `interpret` takes as a header. Failing that, the error is that of the likeliest line.
    pub fn find<'a, T>(
        head: &str,
        settings: &'a InputSettings,
        wants_sample: bool,
        interpret: impl Fn(&mut Header<'a>) -> Result<T, String>,
    ) -> Result<(Self, Header<'a>, T), (u64, String)> {
        let mut closest = ((0, 0), 1, "there is no header; begin with a line that names the columns".to_owned());
        let mut rest = head;
        for line in 1..=SEARCHED_LINES {
            let Some((text, length)) = first_line(rest, true) else { break };
            for dialect in dialects(text) {
                let mut splitter = Splitter::new(dialect, settings.max_line_bytes);
                let Some(record) = splitter.first(rest, true) else { continue };
                if record.cells.len() > MAX_COLUMNS {
                    return Err((line, too_wide()));
                }
                let mut header = Header::new(record.cells.iter(), settings);
                header.padded =
                    (0..record.cells.len()).any(|column| record.cells.get(column) != record.cells.exact(column));
                let (lines, below, width) = (record.lines, &rest[record.length..], header.names.len());
                let dialect = Dialect { width: Some(width), ..dialect };
                header.is_first_line = line == 1;
                if wants_sample && width > 1 {
                    header.sample =
                        sample(below, Splitter::new(dialect, settings.max_line_bytes), width, head.len() < WHOLE_HEAD);
                }
                match interpret(&mut header) {
                    Ok(meaning) => {
                        let (names, header_line) = match header.is_a_row {
                            true => (vec![String::new(); width], 0),
                            false => (header.names.clone(), line + lines - 1),
                        };
                        return Ok((Self { dialect, names, header_line, reach: header.reach() }, header, meaning));
                    }
                    Err(reason) => {
                        let is_data = header.names.iter().any(|name| name.parse::<f64>().is_ok());
                        let likeness = header.likeness();
                        if likeness > closest.0 && (!is_data || closest.0 == (0, 0)) {
                            closest = (likeness, line, reason);
                        }
                    }
                }
            }
            rest = &rest[length..];
        }
        Err((closest.1, closest.2))
    }

    /// Refuses a row whose cells cannot be matched to the columns.
    #[inline]
    pub fn check(&self, record: &Record, settings: &InputSettings) -> Result<(), String> {
        if record.cells.len() == self.names.len() && record.text.len() <= settings.max_line_bytes {
            return Ok(());
        }
        self.check_odd(record, settings)
    }

    fn check_odd(&self, record: &Record, settings: &InputSettings) -> Result<(), String> {
        let (cells, width) = (record.cells.len(), self.names.len());
        if record.text.len() > settings.max_line_bytes {
            Err(too_long(settings))
        } else if record.unclosed {
            Err("a quote opens here and does not close; close it, and double any quote inside the cell".into())
        } else if cells < self.reach {
            Err(format!("the row has {cells} of the header's {width} cells; add the missing ones, empty if need be"))
        } else if record.cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            Err(format!(
                "the row has {cells} cells and the header {width}; put quotes around a cell that holds the separator"
            ))
        } else {
            Ok(())
        }
    }

    /// Whether a row is blank, or is the header again, as in files that were joined end to end.
    pub fn is_filler(&self, record: &Record) -> bool {
        let repeats_header = || record.cells.iter().eq(self.names.iter().map(String::as_str));
        !record.unclosed && (record.cells.iter().all(str::is_empty) || repeats_header())
    }

    pub fn separator_name(&self) -> &'static str {
        SEPARATORS.iter().find(|(byte, _)| *byte == self.dialect.separator).map_or("", |(_, name)| name)
    }
}

const SEPARATORS: [(u8, &str); 4] = [(b',', "comma"), (b'\t', "tab"), (b';', "semicolon"), (b'|', "bar")];

/// The dialects that a header line may be in, its commonest separator first.
fn dialects(line: &str) -> impl Iterator<Item = Dialect> {
    let mut counted =
        SEPARATORS.map(|(separator, _)| (memchr::memchr_iter(separator, line.as_bytes()).count(), separator));
    counted.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
    let present = counted.iter().filter(|(count, _)| *count > 0).count();
    counted.into_iter().take(present.max(1)).map(|(count, separator)| {
        let padded = count > 0 && line.matches(&format!("{} ", separator as char)).count() == count;
        Dialect { separator, padded, stray_quotes: false, width: None }
    })
}

/// The cells of the rows that a file's beginning holds, by column.
fn sample(mut rows: &str, mut splitter: Splitter, width: usize, is_whole: bool) -> Vec<Texts> {
    let mut columns = vec![Texts::default(); width];
    let mut room = WHOLE_HEAD * 2;
    while let Some(record) = splitter.first(rows, is_whole).filter(|_| room >= width) {
        if record.cells.iter().any(|cell| !cell.is_empty()) {
            columns.iter_mut().enumerate().for_each(|(column, cells)| cells.push(record.cells.get(column)));
            room -= width;
        }
        rows = &rows[record.length..];
    }
    columns
}
