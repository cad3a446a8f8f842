//! Rewriting history: a new journal and new estimates grow beside the old, which serve until the swap.

use crate::{
    engine::{
        Engine,
        state::{State, recover},
        write::Writer,
    },
    store::{Entry, Estimates, Frame, Journal, JournalFile, Position, StateDirectory, Urgency, read_frame},
    types::Result,
};

const FRAME_BYTES: usize = 128 << 10;
/// Writers are stopped only once a chase has been this short, or after this many.
const CLOSE_ENOUGH_BYTES: u64 = 16 << 10;
const MOST_CHASES: usize = 8;

/// Decides what of the old journal goes into the new.
pub(super) trait Editor {
    fn edit(&mut self, entry: Entry, into: &mut Frame) -> Result<()>;

    /// Adds the last entries, while nothing else can be written.
    fn finish(&mut self, old: &State, into: &mut Frame) -> Result<()>;
}

pub(super) struct JournalRewrite<'a> {
    engine: &'a Engine,
    pub journal: Journal,
    old: &'a JournalFile,
    copied: Position,
}

impl Engine {
    /// Runs a rewrite, and deletes whatever it leaves unused. The caller holds the `rewriting` lock.
    pub(super) fn rewrite(&self, work: impl FnOnce(JournalRewrite) -> Result<()>) -> Result<()> {
        let (directory, old) = (self.inner.directory.as_ref(), self.inner.state.read().journal.clone());
        let journal = Journal::create(directory.map(StateDirectory::next_journal).as_deref());
        let outcome =
            journal.and_then(|journal| work(JournalRewrite { engine: self, journal, old: &old, copied: old.start() }));
        let cleaned =
            directory.map_or(Ok(()), recover::remove_unfinished_journal).and_then(|()| self.inner.remove_leftovers());
        outcome.and(cleaned)
    }
}

impl JournalRewrite<'_> {
    pub fn new_estimates(&self) -> Result<Estimates> {
        Estimates::create(self.engine.inner.directory.as_ref().map(StateDirectory::estimates).as_deref())
    }

    /// Copies the old journal, edited, up to `end`.
    pub fn transcribe(&mut self, end: Position, editor: &mut impl Editor) -> Result<()> {
        let mut frame = Frame::default();
        self.old.scan(self.copied, end, |bytes, _| {
            read_frame(bytes, |entry| {
                if frame.bytes.len() >= FRAME_BYTES {
                    self.journal.append(&std::mem::take(&mut frame).bytes)?;
                }
                editor.edit(entry, &mut frame)
            })
        })?;
        self.copied = end;
        self.journal.append(&frame.bytes)?;
        self.journal.sync()
    }

    /// Brings `next` up to where the old state is now, and returns how far that was.
    fn chase(&mut self, next: &mut State, editor: &mut impl Editor) -> Result<u64> {
        let (from, end) = (self.copied, self.engine.inner.state.read().position);
        self.transcribe(end, editor)?;
        next.catch_up(self.journal.end())?;
        Ok(end.offset - from.offset)
    }

    /// Brings `next` up to the present, and puts it in the old state's place.
    pub fn take_over(mut self, mut next: State, editor: &mut impl Editor) -> Result<()> {
        let inner = &self.engine.inner;
        self.chase(&mut next, editor)?;
        if inner.directory.is_some() {
            next.checkpoint(Urgency::Rest).wait()?;
        }
        let between_files = inner.ingesting.lock();
        for _ in 0..MOST_CHASES {
            if self.chase(&mut next, editor)? < CLOSE_ENOUGH_BYTES {
                break;
            }
        }
        let mut writer = Writer::wait(inner).ready()?;
        let end = writer.journal().end();
        self.transcribe(end, editor)?;
        let mut last = Frame::default();
        editor.finish(&inner.state.read(), &mut last)?;
        self.journal.append(&last.bytes)?;
        self.journal.sync()?;
        next.catch_up(self.journal.end())?;
        if let Some(directory) = &inner.directory {
            // Past a failed rename or directory sync, nobody knows which journal a restart would find.
            self.journal
                .install(&directory.next_journal(), &directory.journal())
                .map_err(|error| writer.halt(&error))?;
        }
        *writer.journal() = self.journal;
        let old = writer.swap(next);
        drop((writer, between_files));
        drop(old);
        Ok(())
    }
}
