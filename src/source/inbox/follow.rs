//! Deciding, visit by visit, how much of one file to take.

use std::{
    fs::File,
    time::{Duration, Instant},
};

use super::{
    bookmark::{Bookmark, Stamp, after_last_newline},
    visit::{Taken, Visit},
};
use crate::{
    input::{Growth, Part, Reading},
    source::contract::Delivery,
    types::{BadRow, Claims, Continuation, Detail, Error, Ingested, Invalid, Log, Result},
};

/// A file that is read only as a whole must first stand still for this fraction of the quiet period.
const SETTLING_SHARE: u32 = 20;
/// After a reading that came to nothing, the file is left alone for this many times as long.
const BACKOFF: u32 = 4;
/// A growing file is searched for edits so seldom that this much of it is read in a second, on average.
const CHECKED_BYTES_PER_SECOND: f64 = 20e6;

/// What is remembered of a file between visits. None of it is needed after a restart.
#[derive(Default)]
pub(super) struct Followed {
    /// The file's stamp, and since when it has been so.
    seen: Option<(Stamp, Instant)>,
    /// The reader as it stands at a bookmark, and the claims of any rows before that.
    warm: Option<Box<(Bookmark, Reading, Option<Claims>)>>,
    /// Since when there have been whole lines that could not be taken.
    held_since: Option<Instant>,
    not_before: Option<Instant>,
    /// The stamp and reason of the last refusal.
    refused: Option<(Stamp, String)>,
    /// Lines whose bad rows were reported although the bookmark did not pass them, and the file's size then.
    reported: (u64, u64),
    announced: bool,
    /// When to compare all that has been read, since the file has grown and only its ends were compared.
    thorough_check: Option<Instant>,
}

/// How ready a file's end is to be taken as it stands.
#[derive(Clone, Copy)]
struct Patience {
    is_settled: bool,
    is_quiet: bool,
    /// Whole lines have waited a quiet period, although the file goes on changing.
    is_overdue: bool,
}

impl Followed {
    pub fn rest_if_idle(&mut self, idle: Duration) {
        self.warm.take_if(|_| self.seen.is_some_and(|(_, since)| since.elapsed() > idle));
    }

    /// The size of a file that was refused as it now stands, and the reason.
    pub fn refusal(&self) -> Option<(u64, &str)> {
        let (stamp, reason) = self.refused.as_ref()?;
        self.seen.is_some_and(|(seen, _)| seen == *stamp).then_some((stamp.size, reason))
    }

    /// Applies what is newly complete. Returns when to look again, if anything is left.
    pub fn visit(&mut self, mut visit: Visit) -> Result<Option<Instant>> {
        let (start, stamp, quiet) = (Instant::now(), visit.stamp, visit.quiet);
        if self.refused.as_ref().is_some_and(|(refused, _)| *refused == stamp) {
            return Ok(None);
        }
        if self.not_before.is_some_and(|moment| moment > start) {
            return Ok(self.not_before);
        }
        let (_, since) = *self.seen.insert(self.seen.filter(|(seen, _)| *seen == stamp).unwrap_or((stamp, start)));
        let (still, settling) = (stamp.age().max(since.elapsed()), quiet / SETTLING_SHARE);
        let is_overdue = self.held_since.is_some_and(|since| since.elapsed() >= quiet);
        let patience = Patience { is_settled: still >= settling, is_quiet: still >= quiet, is_overdue };
        match self.advance(&mut visit, patience) {
            Ok(true) => return Ok(self.thorough_check),
            Ok(false) => {}
            Err(error) if !error.is_bad_input() => return Err(error),
            Err(error) => {
                self.not_before = Some(Instant::now() + start.elapsed() * BACKOFF);
                // Most likely the file is still being written, unless it stands still at the end of a line.
                let is_final = patience.is_quiet || (patience.is_settled && visit.is_table_with_line_end());
                if is_final && Stamp::of(visit.path) == Some(stamp) {
                    return self.refuse(&mut visit, &error).map(|()| None);
                }
            }
        }
        let until_still = if patience.is_settled { quiet } else { settling }.saturating_sub(still);
        let until_overdue = self.held_since.filter(|_| !is_overdue).map(|since| since + quiet);
        Ok(Some(until_overdue.into_iter().fold(start + until_still.max(Duration::from_millis(10)), Instant::min)))
    }

    /// Returns whether all of the file has now been read.
    fn advance(&mut self, visit: &mut Visit, patience: Patience) -> Result<bool> {
        let file = File::open(visit.path).map_err(visit.unreadable())?;
        let is_thorough = self.thorough_check.take_if(|due| *due <= Instant::now()).is_some();
        let mut bookmark = visit.bookmark_for(&file, is_thorough).map_err(visit.unreadable())?;
        if !is_thorough && bookmark.is_judged_by_ends(visit.stamp) {
            let wait = Duration::from_secs_f64(bookmark.length as f64 / CHECKED_BYTES_PER_SECOND);
            self.thorough_check.get_or_insert(Instant::now() + wait);
        }
        // Each start, and each setting of the clock, gives rows that seemed to be from the future another try.
        let tries_again = bookmark.doubts.has_future_rows && !self.announced;
        if bookmark.length == visit.stamp.size && !tries_again {
            let bookmark = Bookmark { stamp: visit.stamp, ..bookmark };
            if bookmark.length > 0 && visit.bookmarks.get(visit.key) != Some(bookmark) {
                visit.move_bookmark(bookmark)?;
            }
            return Ok(true);
        }
        let (mut can_resume, mut known_rows) = (false, None);
        match visit.bytes_around(&file, bookmark.length).map_err(visit.unreadable())? {
            None => known_rows = Some(0),
            Some([b'\n', _]) => can_resume = !tries_again,
            Some([b'\r', _] | [_, b'\r' | b'\n']) => {}
            Some(_) => {
                (bookmark, known_rows) =
                    visit.reopen_last_line(&file, bookmark).map(|(bookmark, rows)| (bookmark, Some(rows)))?
            }
        }
        loop {
            let mut resumed = if can_resume { self.resume(visit, &file, bookmark)? } else { None };
            let after = resumed.as_ref().map(|(reading, _)| (reading, bookmark));
            let Some(Taken { part, reading, bookmark: next, header }) = self.take(visit, &file, after, patience)?
            else {
                self.warm = resumed.map(|(reading, claims)| Box::new((bookmark, reading, claims)));
                return Ok(false);
            };
            visit.bookmarks.headers.extend(header.map(|header| (visit.key, header.into())));
            let mut from = Continuation { listing: bookmark.listing, ..Continuation::whole(visit.key) };
            if let Some((_, Some(claims))) = &mut resumed {
                (from.listing, from.claims) = (Some(claims.listing), Some(claims));
            } else if !part.log.is_sorted_by_column && (0..part.log.len()).any(|index| part.log.batch.is_bare(index)) {
                let count_again =
                    || visit.read(&file, None, bookmark.length, true).map_or(0, |before| before.part.log.len());
                from.known_rows = known_rows.unwrap_or_else(count_again).min(part.log.len());
            }
            let stays_warm = !part.ends_in_open_quote && (from.claims.is_some() || part.log.is_empty());
            if self.deliver(visit, part.log, from, bookmark.lines, next)? {
                self.warm = resumed.filter(|_| stays_warm).map(|(_, claims)| Box::new((next, reading, claims)));
                return Ok(next.length == visit.stamp.size);
            }
        }
    }

    /// The state at a bookmark, from memory or by reading up to it, if the file can be read on from there.
    fn resume(
        &mut self,
        visit: &mut Visit,
        file: &File,
        bookmark: Bookmark,
    ) -> Result<Option<(Reading, Option<Claims>)>> {
        if let Some(warm) =
            self.warm.take().filter(|warm| (warm.0.length, warm.0.checksum) == (bookmark.length, bookmark.checksum))
        {
            return Ok(warm.1.can_go_on().then_some((warm.1, warm.2)));
        }
        if !visit.begin(file, bookmark.length).is_ok_and(|reading| reading.growth() == Growth::ByLine) {
            return Ok(None);
        }
        let before = visit
            .read(file, None, bookmark.length, true)
            .ok()
            .filter(|before| !before.part.ends_in_open_quote && before.reading.can_go_on());
        let Some(Taken { reading, part: Part { log, .. }, .. }) = before else { return Ok(None) };
        let claims = (!log.is_empty()).then(|| visit.sink.recall(&log, visit.key, bookmark.listing)).transpose()?;
        Ok(Some((reading, claims)))
    }

    /// Reads as much as is complete, after a bookmark or from the start.
    fn take(
        &mut self,
        visit: &Visit,
        file: &File,
        from: Option<(&Reading, Bookmark)>,
        patience: Patience,
    ) -> Result<Option<Taken>> {
        let (start, size) = (from.map_or(0, |(_, bookmark)| bookmark.length), visit.stamp.size);
        let growth = if from.is_some() { Growth::ByLine } else { visit.begin(file, size)?.growth() };
        if patience.is_quiet || growth == Growth::SelfDelimited {
            self.held_since = None;
            return visit.read(file, from, size, true).map(Some);
        }
        if growth == Growth::Whole {
            self.held_since.get_or_insert_with(Instant::now);
            let is_due = patience.is_settled || patience.is_overdue;
            let taken = is_due.then(|| visit.read(file, None, size, false)).transpose()?;
            self.held_since.take_if(|_| is_due);
            return Ok(taken.filter(|taken| taken.part.unread.is_empty()));
        }
        let mut end = after_last_newline(file, start..size, 0).map_err(visit.unreadable())?;
        let mut was_held = self.held_since.take();
        while end > start {
            let taken = visit.read(file, from, end, patience.is_overdue)?;
            if taken.part.unread.is_empty() {
                self.held_since = self.held_since.map(|_| Instant::now());
                return Ok(Some(taken));
            }
            // A quote is still open: the lines before its row go now, and that row waits.
            self.held_since = self.held_since.or(was_held.take()).or(Some(Instant::now()));
            end = after_last_newline(file, start..end, taken.part.unread.matches('\n').count().max(1))
                .map_err(visit.unreadable())?;
        }
        Ok(None)
    }

    /// Reports the new bad rows, then applies the rest. False if the claims have to be recalled again first.
    fn deliver(
        &mut self,
        visit: &mut Visit,
        mut log: Log,
        from: Continuation,
        lines_read: u64,
        next: Bookmark,
    ) -> Result<bool> {
        let file = visit.name();
        let known = lines_read.max(if self.reported.1 <= visit.stamp.size { self.reported.0 } else { 0 });
        let rejected: Vec<BadRow> =
            std::mem::take(&mut log.rejected).into_iter().filter(|row| row.line > known).collect();
        if !rejected.is_empty() {
            visit.sink.report(Delivery { file: file.clone(), rejected, ..Delivery::default() })?;
            self.reported = (next.lines, visit.stamp.size);
        }
        let recognised = (!self.announced).then(|| log.recognised.clone());
        let Ingested::Done { mut summary, is_last_new, listing } = visit.store(&log, from, next)? else {
            return Ok(false);
        };
        // If the last row was not new, it resembled another file's response, which must stay if this line grows.
        let moved = if is_last_new { next } else { next.with_last_row_closed() }.with(listing);
        summary.conflicts.retain(|row| row.line > lines_read);
        (self.announced, self.refused, self.reported) = (true, None, (0, 0));
        visit.sink.report(Delivery { file, recognised, summary, rejected: Vec::new() })?;
        if visit.bookmarks.get(visit.key) != Some(moved) {
            visit.move_bookmark(moved)?;
        }
        Ok(true)
    }

    /// The bookmark stays, so that the file is read once it or the settings are mended.
    fn refuse(&mut self, visit: &mut Visit, error: &Error) -> Result<()> {
        let (line, reason) = match error {
            Error::Input(Detail { kind: Invalid::File { line, reason, .. }, .. }) => {
                (line.unwrap_or(0), reason.clone())
            }
            other => (0, other.to_string()),
        };
        let file = visit.name();
        let reason = format!("the file is not read: {reason}");
        if self.refused.as_ref().is_none_or(|(_, known)| *known != reason) {
            let rejected =
                vec![BadRow { file: file.clone(), line, reason: reason.clone(), row: String::new(), student: None }];
            visit.sink.report(Delivery { file, rejected, ..Delivery::default() })?;
        }
        (self.refused, self.held_since) = (Some((visit.stamp, reason)), None);
        Ok(())
    }
}
