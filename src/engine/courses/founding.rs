//! How a state becomes a replica, and ceases to be one. The default course comes last in each step, since a start goes
//! by that one's position.

use std::{collections::BTreeMap, num::NonZero, sync::Arc};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::registry::Courses;
use crate::{
    config::check_course_name,
    engine::{
        rewrite::{CourseStart, Rewriter},
        state::{Membership, Options, SharedEpoch, StoredSettings, TopicPosition},
        write::{Core, Writer},
    },
    store::{Entry, Fact, new_epoch, to_bytes, undecodable},
    types::{Invalid, OwnKey, Result, Shard, mix},
};

/// What a history begins from. Of those that daemons send to a partition, the first holds for all.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Founding {
    pub partitions: NonZero<u32>,
    basis: Basis,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Basis {
    /// Courses without students, by name. The default one's is empty.
    Settings(BTreeMap<String, CourseStart>),
    /// A hash of a state that had a past of its own.
    State(u64),
}

impl Founding {
    /// Any replica can begin from it, and no backup is needed.
    pub fn is_self_contained(&self) -> bool {
        matches!(self.basis, Basis::Settings(_))
    }

    pub fn check(&self) -> Result<()> {
        let Basis::Settings(courses) = &self.basis else { return Ok(()) };
        courses.keys().filter(|name| !name.is_empty()).try_for_each(|name| check_course_name(name))?;
        courses.values().try_for_each(|course| course.settings.check())
    }
}

impl Courses {
    fn all_by_name(&self) -> Result<Vec<(String, Arc<Core>)>> {
        self.all()?;
        Ok(self.named().into_iter().chain([(String::new(), Arc::clone(&self.default))]).collect())
    }

    /// What a state that is no replica would begin a history from.
    pub fn own_founding(&self, shard: Shard) -> Result<Founding> {
        let (mut starts, mut pasts) = (Some(BTreeMap::new()), Vec::new());
        for (name, core) in self.all_by_name()? {
            let start = CourseStart::of(&core)?;
            let state = core.state.read();
            if let Some((_, stranger)) = state.catalog.students.current().find(|(_, name)| shard.check(name).is_err()) {
                return Err(Invalid::Replica.error(format!(
                    "the state holds students of other partitions, such as {stranger:?}; start each shard from an \
                     empty directory, with --parameters"
                )));
            }
            let (epoch, counts) = (SharedEpoch::first(state.metadata.feed.epoch.into()).0, &state.metadata);
            pasts.push((name.clone(), epoch, counts.census.applied, counts.feed.length, state.catalog.students.len()));
            starts = starts.zip(start).map(|(mut starts, start)| {
                starts.insert(name, start);
                starts
            });
        }
        let basis = starts.map_or_else(|| Basis::State(xxh3_64(&to_bytes(&pasts))), Basis::Settings);
        // By way of JSON, as it will come back from the topic.
        from_json(&to_json(&Founding { partitions: shard.partitions, basis }))
    }

    /// What a replica has begun from, until the topic confirms it.
    pub fn supposed_founding(&self) -> Result<Option<Founding>> {
        let state = self.default.state.read();
        state.catalog.membership.as_ref().and(state.own_position(OwnKey::Founding)).map(from_json).transpose()
    }

    /// Puts the state at the beginning of a history. With a founding that is not self-contained, it must be there already.
    pub fn begin(&self, membership: &Membership, founding: &Founding) -> Result<()> {
        let position = TopicPosition { next: membership.first_offset, last: None };
        if let Basis::Settings(starts) = &founding.basis {
            let mut named = starts.keys().filter(|name| !name.is_empty());
            named.try_for_each(|name| self.get(name, Some(&Options::default())).map(drop))?;
        }
        for (name, core) in self.all_by_name()? {
            let epoch = SharedEpoch::first(core.state.read().metadata.feed.epoch.into());
            let supposed = if name.is_empty() { to_json(founding) } else { Vec::new() };
            let joining = Joining::new(Some(membership), position, epoch);
            let entries = [&joining.entries()[..], &[own_position(OwnKey::Founding, &supposed)]].concat();
            match &founding.basis {
                Basis::State(_) => Writer::wait(&core)?.commit_entries(entries),
                Basis::Settings(starts) => match starts.get(&name) {
                    None if !name.is_empty() => {
                        Rewriter::wait(&core)?.start_over(&CourseStart::default(), &[Entry::Epoch(epoch.0)])
                    }
                    start => Rewriter::wait(&core)?.start_over(start.unwrap_or(&CourseStart::default()), &entries),
                },
            }?;
        }
        Ok(())
    }

    /// Takes the founding's own message, which ends at `position` and gives all replicas their epochs.
    pub fn confirm(&self, position: TopicPosition) -> Result<()> {
        for (name, core) in self.all_by_name()? {
            let state = core.state.read();
            let Some(supposed) = state.catalog.membership.clone().filter(|known| !known.is_confirmed) else { continue };
            let (first, has_diverged) =
                (first_epoch(position, &name), state.shared_epoch().is_some_and(SharedEpoch::has_diverged));
            drop(state);
            let membership = Membership { is_confirmed: true, ..supposed };
            let joining =
                Joining::new(Some(&membership), position, if has_diverged { first.diverged() } else { first });
            Writer::wait(&core)?
                .commit_entries(joining.entries().into_iter().chain([own_position(OwnKey::Founding, &[])]))?;
        }
        Ok(())
    }

    /// Makes a course of a replica by the message that ends at `position`, in place of any that the topic does not know.
    pub fn add_to_history(&self, name: &str, options: &Options, position: TopicPosition) -> Result<()> {
        let start = CourseStart { settings: StoredSettings::default().revised(options)?, ..CourseStart::default() };
        let (core, membership) =
            (self.get(name, Some(&Options::default()))?, self.default.state.read().catalog.membership.clone());
        let joining = Joining::new(membership.as_ref(), position, first_epoch(position, name));
        Rewriter::wait(&core)?.start_over(&start, &joining.entries())
    }

    /// Returns whether it was a replica.
    pub fn leave_topic(&self) -> Result<bool> {
        let (was_replica, none) = (self.default.is_replica(), to_bytes(&None::<Membership>));
        for (_, core) in self.all_by_name()?.iter().filter(|(_, core)| core.is_replica()) {
            Writer::wait(core)?.commit_entries([Entry::Fact(Fact::Membership(&none)), new_epoch()?])?;
        }
        self.list_erasures().map(|()| was_replica)
    }
}

/// The entries that make a course a replica's.
struct Joining {
    membership: Vec<u8>,
    position: Vec<u8>,
    epoch: SharedEpoch,
}

impl Joining {
    fn new(membership: Option<&Membership>, position: TopicPosition, epoch: SharedEpoch) -> Self {
        Self { membership: to_bytes(&membership), position: position.to_bytes(), epoch }
    }

    fn entries(&self) -> [Entry<'_>; 3] {
        [
            Entry::Fact(Fact::Membership(&self.membership)),
            TopicPosition::entry(&self.position),
            Entry::Epoch(self.epoch.0),
        ]
    }
}

fn own_position(key: OwnKey, position: &[u8]) -> Entry<'_> {
    Entry::SourcePosition { key: key as u64, position }
}

/// A daemon's message holds random bytes, so its hash serves as a seed.
fn first_epoch(position: TopicPosition, course: &str) -> SharedEpoch {
    SharedEpoch::first(mix([position.last.map_or(0, |(_, hash)| hash), xxh3_64(course.as_bytes())]))
}

fn to_json(founding: &Founding) -> Vec<u8> {
    serde_json::to_vec(founding).expect("settings are plain data")
}

fn from_json(bytes: &[u8]) -> Result<Founding> {
    serde_json::from_slice(bytes).map_err(undecodable)
}
