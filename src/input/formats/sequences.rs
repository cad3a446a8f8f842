//! Three lines for each student: a count, their skills and their outcomes. Some sets have four, with the items before the
//! skills.

use crate::{
    input::{
        collector::{Collector, Miss, RawResponse},
        delimited::{Place, first_line},
        outcomes::Scale,
        stream::Block,
        values::whole,
    },
    types::{Result, Tag},
};

#[derive(Clone)]
pub(crate) struct Sequences {
    /// For each student.
    pub lines: usize,
    students: u64,
}

/// A spreadsheet pads every line to the longest, with its own separator.
fn cells(line: &str) -> Vec<&str> {
    line.split([',', ';', '\t', ' ', '"']).filter(|cell| !cell.is_empty()).map(whole).collect()
}

/// The length of any title above the first count, and its lines.
fn title(text: &str) -> (usize, u64) {
    let (mut used, mut lines) = (0, 0);
    while lines < 100
        && let Some((line, length)) = first_line(&text[used..], false)
    {
        if cells(line).first().is_some_and(|cell| cell.parse::<u64>().is_ok()) {
            break;
        }
        (used, lines) = (used + length, lines + 1);
    }
    (used, lines)
}

/// The next lines that are not blank, and their bytes and number with the blank ones.
fn next_lines(text: &str, count: usize, is_last: bool) -> (Vec<Vec<&str>>, usize, u64) {
    let (mut found, mut used, mut lines) = (Vec::new(), 0, 0);
    while found.len() < count
        && let Some((line, length)) = first_line(&text[used..], is_last)
    {
        found.extend(Some(cells(line)).filter(|cells| !cells.is_empty()));
        (used, lines) = (used + length, lines + 1);
    }
    (found, used, lines)
}

fn check_shape(lines: &[Vec<&str>], wanted: usize) -> Result<(), String> {
    let remedy = "give each student a count, their items and their outcomes, on a line each";
    match lines {
        _ if lines.len() < wanted => Err(format!("the last student has {} of {wanted} lines; {remedy}", lines.len())),
        [first, ..] if first.len() > 2 || first[0].parse::<usize>().is_err() => {
            Err(format!("this is no count; {remedy}"))
        }
        [_, items, rest @ ..] if rest.iter().any(|line| line.len() != items.len()) => {
            Err(format!("the student has {} items and another number of outcomes; {remedy}", items.len()))
        }
        _ => Ok(()),
    }
}

impl Sequences {
    pub const USUAL: Self = Self { lines: 3, students: 0 };

    /// The form that most of the first students fit, if there is one.
    pub fn recognise(head: &str) -> Option<Self> {
        let (lines, ..) = next_lines(&head[title(head).0..], 24, true);
        let fits = |student: &&[Vec<&str>]| {
            check_shape(student, student.len()).is_ok()
            // Any table of two columns would fit otherwise.
            && (student[1].len() > 2 || student[0] == [&*student[1].len().to_string()])
                && student[student.len() - 1].iter().all(|cell| ["0", "1", "-1"].contains(cell))
        };
        let fitting = |size: usize| lines.chunks_exact(size).filter(fits).count() * size;
        let size = [4, 3].into_iter().max_by_key(|&size| fitting(size))?;
        let begins_so = lines.chunks_exact(size).next().as_ref().is_some_and(fits);
        (begins_so || fitting(size) * 2 > lines.len()).then_some(Self { lines: size, ..Self::USUAL })
    }

    /// Reads a block's whole students, and returns their length.
    pub fn read(&mut self, block: &Block, line: &mut u64, out: &mut Collector) -> Result<usize> {
        let (length, lines) = if *line == 1 { title(block.text) } else { (0, 0) };
        let mut rest = &block.text[length..];
        *line += lines;
        loop {
            let (lines, length, line_count) = next_lines(rest, self.lines, block.is_last);
            if lines.is_empty() || (lines.len() < self.lines && !block.is_last) {
                return Ok(block.text.len() - rest.len());
            }
            let place = Place { line: *line, text: rest[..length].trim_end() };
            self.students += 1;
            out.log.records += 1;
            self.student(&lines, place, out).or_else(|miss| out.miss(miss, place))?;
            (rest, *line) = (&rest[length..], *line + line_count);
        }
    }

    fn student(&self, lines: &[Vec<&str>], place: Place, out: &mut Collector) -> Result<(), Miss> {
        check_shape(lines, self.lines)?;
        // Numbers begin again in each file of a split, so the file's name is part of theirs.
        let student = &match lines[0][..] {
            [id, count] if count.parse() == Ok(lines[1].len()) => id.to_owned(),
            [_, id] => id.to_owned(),
            _ => format!("{}-{}", out.stem, self.students),
        };
        let scale = Scale::new(&out.reader.settings, None, false);
        let mut outcomes = Vec::new();
        for cell in &lines[self.lines - 1] {
            match scale.outcome(cell, None, &out.reader.settings) {
                Err(bad @ Miss::Bad(_)) => return Err(bad),
                outcome => outcomes.push(outcome),
            }
        }
        for ((item, skill), outcome) in lines[1].iter().zip(&lines[self.lines - 2]).zip(outcomes) {
            let tags = &[(Tag::SKILL, *skill)];
            if let Some(correct) = out.unless_skipped(outcome)? {
                out.add(&RawResponse { student, item, correct, tags, ..RawResponse::default() }, place)?;
            }
        }
        Ok(())
    }
}
