//! Rewriting history: a new journal and new estimates grow beside the old, which serve until the swap.

use crate::{
    engine::{
        identity::Identity,
        persist::Urgency,
        state::State,
        write::{Core, Writer},
    },
    store::{Entry, Estimates, Frame, Journal, JournalFile, Position, StateDirectory, read_frame},
    types::Result,
};

pub(super) const FRAME_BYTES: usize = 128 << 10;
/// Writers are stopped only once a chase has been this short, or after this many.
const CLOSE_ENOUGH_BYTES: u64 = 16 << 10;
const MOST_CHASES: usize = 8;

/// Decides what of the old journal goes into the new.
pub(super) trait Editor {
    fn edit(&mut self, entry: Entry, into: &mut Frame) -> Result<()>;

    /// Adds the last entries, while nothing else can be written.
    fn finish(&mut self, core: &Core, into: &mut Frame) -> Result<()>;
}

pub(super) struct JournalRewrite<'a> {
    core: &'a Core,
    pub journal: Journal,
    identity: Identity,
    old: &'a JournalFile,
    pub copied: Position,
}

impl<'a> JournalRewrite<'a> {
    pub fn begin(core: &'a Core, old: &'a JournalFile) -> Result<Self> {
        let journal = Journal::create(core.directory.as_ref().map(StateDirectory::next_journal).as_deref())?;
        Ok(Self { core, journal, identity: Identity::default(), old, copied: old.start() })
    }

    pub fn append(&mut self, frame: &Frame) -> Result<()> {
        self.journal.append(&frame.bytes)?;
        self.identity.record_frame(&frame.bytes)
    }

    pub fn append_if_full(&mut self, frame: &mut Frame) -> Result<()> {
        if frame.bytes.len() >= FRAME_BYTES { self.append(&std::mem::take(frame)) } else { Ok(()) }
    }

    pub fn new_estimates(&self) -> Result<Estimates> {
        Estimates::create(self.core.directory.as_ref().map(StateDirectory::estimates).as_deref())
    }

    /// Copies the old journal, edited, up to `end`.
    pub fn transcribe(&mut self, end: Position, editor: &mut impl Editor) -> Result<()> {
        let mut frame = Frame::default();
        self.old.scan(self.copied, end, |bytes, _| {
            read_frame(bytes, |entry| {
                self.append_if_full(&mut frame)?;
                editor.edit(entry, &mut frame)
            })
        })?;
        self.copied = end;
        self.append(&frame)?;
        self.journal.sync()
    }

    /// Brings `next` up to where the old state is now, and returns how far that was.
    fn chase(&mut self, next: &mut State, editor: &mut impl Editor) -> Result<u64> {
        let (from, end) = (self.copied, self.core.state.read().position);
        self.transcribe(end, editor)?;
        next.catch_up(self.journal.end())?;
        Ok(end.offset - from.offset)
    }

    /// Brings `next` up to the present, and puts it in the old state's place.
    pub fn take_over(mut self, mut next: State, editor: &mut impl Editor) -> Result<()> {
        let core = self.core;
        self.chase(&mut next, editor)?;
        if core.directory.is_some() {
            next.checkpoint(Urgency::Rest).wait()?;
        }
        let between_files = core.lock_ingesting()?;
        for _ in 0..MOST_CHASES {
            if self.chase(&mut next, editor)? < CLOSE_ENOUGH_BYTES {
                break;
            }
        }
        let mut writer = Writer::wait(core)?;
        let end = writer.journal().end();
        self.transcribe(end, editor)?;
        let mut last = Frame::default();
        editor.finish(core, &mut last)?;
        self.append(&last)?;
        self.journal.sync()?;
        next.catch_up(self.journal.end())?;
        if let Some(directory) = &core.directory {
            // Past a failed rename or directory sync, nobody knows which journal a restart would find.
            self.journal.install(&directory.next_journal(), &directory.journal()).map_err(|error| core.halt(&error))?;
        }
        *writer.journal() = self.journal;
        *core.identity.lock() = self.identity;
        let old = writer.swap(next);
        drop((writer, between_files));
        drop(old);
        Ok(())
    }
}
