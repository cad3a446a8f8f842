//! Erasing students from every course.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::registry::Courses;
use crate::{
    engine::{identity::Tombstones, rewrite::Rewriter, write::Core},
    store::{StateDirectory, replace_file, to_bytes},
    types::{Invalid, Result, Time, tidy},
};

/// What an erasure did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Erasure {
    /// The students erased.
    pub erased: u64,
    /// Their responses.
    pub responses: u64,
    /// The students who had been erased before.
    pub already_erased: u64,
    /// Names that this state has never held.
    pub unknown: Vec<String>,
    /// Names that belong to other shards, each with its partition. They have to be erased there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub elsewhere: BTreeMap<String, u32>,
}

impl Erasure {
    /// A student whom another shard holds must not pass for erased, or for unknown.
    pub(crate) fn check_shards(&self) -> Result<()> {
        let Some(&first) = self.elsewhere.values().next() else { return Ok(()) };
        let listed: Vec<_> =
            self.elsewhere.iter().map(|(name, partition)| format!("{name:?} to partition {partition}")).collect();
        Err(Invalid::OtherShard(first)
            .error(format!("some belong to other shards: {}; erase them there", listed.join(", "))))
    }
}

impl Courses {
    /// With every name that a merge in any course has joined to one of them.
    pub fn with_merged_names(&self, names: &[&str]) -> Result<BTreeSet<String>> {
        let (cores, mut all) = (self.all()?, BTreeSet::from_iter(names.iter().map(|&name| name.to_owned())));
        let mut unheard = all.clone();
        while !unheard.is_empty() {
            let round = std::mem::take(&mut unheard);
            for core in &cores {
                let accounts = &core.state.read().catalog.students;
                let former = accounts.former();
                let merged = round.iter().filter_map(|name| former.get_key_value(&accounts.look_up(name)?));
                let joined = merged.flat_map(|(own, others)| others.iter().chain([own])).map(|&one| accounts.get(one));
                unheard.extend(joined.filter(|name| !name.is_empty() && all.insert((*name).into())).map(String::from));
            }
        }
        Ok(all)
    }

    /// Afterwards no answer holds the students, and [`Self::finish_erasures`] has to take them out of the files.
    pub fn erase(&self, names: &[&str], inactive_since: Option<Time>, now: Time) -> Result<Erasure> {
        if names.iter().any(|name| name.is_empty()) {
            return Err(Invalid::Argument.error("a student's name is empty; name the student to erase"));
        }
        let (_spanning, cores) = (self.lock_spanning()?, self.all()?);
        let (mut erasure, mut gone) = (Erasure::default(), BTreeSet::new());
        // One course's merge shows whose another course's name is. Only those that were judged inactive may go for that.
        let wanted = match inactive_since {
            None => self.with_merged_names(names)?,
            Some(_) => names.iter().map(|&name| name.into()).collect(),
        };
        for core in &cores {
            for account in core.erase(&wanted.iter().map(String::as_str).collect::<Vec<_>>(), inactive_since, now)? {
                erasure.erased += u64::from(account.names.iter().all(|name| !gone.contains(name)));
                erasure.responses += account.responses;
                gone.extend(account.names);
            }
        }
        let is_spelt = |name: &str, test: &dyn Fn(&str) -> bool| test(name) || test(&tidy(name));
        let absent: BTreeSet<&str> = names
            .iter()
            .copied()
            .filter(|name| inactive_since.is_none() && !is_spelt(name, &|name| gone.contains(name)))
            .collect();
        let shard = self.default.state.read().catalog.students.shard;
        for &name in &absent {
            match is_spelt(name, &|name| {
                cores.iter().any(|core| core.identity.lock().tombstones.erased_at(name).is_some())
            }) {
                true => erasure.already_erased += 1,
                false if let Some(Err(elsewhere)) = shard.map(|shard| shard.check(&tidy(name))) => {
                    erasure.elsewhere.insert(name.into(), elsewhere.partition);
                }
                false => erasure.unknown.push(name.into()),
            }
        }
        // A course may have rejected all the rows of a student, and then has no tombstone by which to find them later.
        let named = gone.iter().map(String::as_str).chain(absent).collect();
        cores.iter().try_for_each(|core| core.purge_rejects(&named))?;
        Ok(erasure)
    }

    pub fn has_unfinished_erasures(&self) -> bool {
        self.opened().iter().any(|core| is_unscrubbed(core))
    }

    /// The list comes first, so that a crash leaves work by which to know that it may be out of date.
    pub fn finish_erasures(&self) -> Result<()> {
        self.list_erasures()?;
        while self.has_unfinished_erasures() {
            for core in self.opened().iter().filter(|core| is_unscrubbed(core)) {
                core.purge_rejects(&BTreeSet::new())?;
                Rewriter::wait(core)?.scrub()?;
            }
            self.list_erasures()?;
        }
        // Another thread may have swapped the state, and not yet deleted the old files.
        self.opened().iter().try_for_each(|core| Rewriter::wait(core).map(drop))
    }

    /// The erasures of all the courses together.
    pub(super) fn tombstones(&self) -> Result<Tombstones> {
        let mut all = Tombstones::default();
        self.all()?.iter().for_each(|core| all.absorb(&core.identity.lock().tombstones));
        Ok(all)
    }

    /// Writes the file by which a restored backup catches up. It begins with a hash by which states of one family know
    /// each other.
    pub fn list_erasures(&self) -> Result<()> {
        let (Some(directory), _listing) = (&self.default.directory, self.listing.lock()) else { return Ok(()) };
        let family = self.default.identity.lock().tombstones.digest("", "");
        let list = to_bytes(&(family, self.tombstones()?.erasures().collect::<Vec<_>>()));
        replace_file(&StateDirectory::erasures(directory.path()), &list)
    }
}

fn is_unscrubbed(core: &Core) -> bool {
    !core.state.read().catalog.students.unscrubbed().is_empty()
}
