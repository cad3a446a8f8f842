//! The one way by which commands change a state: at once, or by way of its topic if it is a replica.

use std::{collections::BTreeSet, sync::Arc};

use super::open::Engine;
use crate::{
    engine::{
        courses::{Command, Reply, Topic, only_through_topic},
        rewrite::{Rewriter, adopt_levels},
        write::Writer,
    },
    model::Parameters,
    types::{Result, TaskName, Time},
};

impl Engine {
    /// What a change must go through, if anything. A replica that has no daemon refuses.
    pub(super) fn topic(&self) -> Result<Option<Arc<dyn Topic>>> {
        match self.followed_topic() {
            None if self.courses.default.is_replica() => Err(only_through_topic()),
            topic => Ok(topic),
        }
    }

    pub(super) fn carry_out<T: 'static>(&self, command: Command) -> Result<T> {
        let reply = match self.topic()? {
            Some(topic) => topic.carry_out(self.courses.name_of(&self.core).as_deref(), command),
            None => self.apply(command, Time::now()),
        };
        reply?.take()
    }

    /// For a command that is worked out from the state, which must not be behind another replica's.
    pub(super) fn catch_up(&self) -> Result<()> {
        self.topic()?.map_or(Ok(()), |topic| topic.catch_up())
    }

    pub(super) fn apply(&self, command: Command, now: Time) -> Result<Reply> {
        let (core, writer) = (&self.core, || Writer::wait(&self.core));
        match command {
            Command::Void { student, id } => writer()?.void(&student, &id).map(Reply::new),
            Command::VoidIds(ids) => core.void_everywhere(&ids).map(Reply::new),
            Command::Pin { student, level } => writer()?.pin(&student, level.as_deref()).map(Reply::new),
            Command::Override { student, node, status } => {
                writer()?.set_override(&student, &node, status).map(Reply::new)
            }
            Command::Reset { student, within } => writer()?.reset(&student, &within).map(Reply::new),
            Command::Place { student, skills } => writer()?.place(&student, &skills).map(Reply::new),
            Command::Merge { from, into } => core.merge(&from, &into).map(Reply::new),
            Command::Freeze(frozen) => writer()?.freeze(frozen).map(Reply::new),
            Command::ResetItem(item) => writer()?.reset_item(&item).map(Reply::new),
            Command::ImportParameters(parameters) => self.take_parameters(&parameters).map(Reply::new),
            Command::Reconfigure(options) | Command::Open(options) => {
                Rewriter::wait(core)?.reconfigure(&options).map(Reply::new)
            }
            Command::Rebuild(options) => Rewriter::wait(core)?.rebuild(&options).map(Reply::new),
            Command::Erase { students, inactive_since } => {
                let students: Vec<&str> = students.iter().map(String::as_str).collect();
                self.courses.erase(&students, inactive_since, now).map(Reply::new)
            }
            Command::SetClasses(classes) => writer()?.set_classes(&classes).map(Reply::new),
            Command::SetClassToken { class, token } => writer()?.set_class_token(&class, token).map(Reply::new),
            Command::RemoveClass(class) => writer()?.remove_class(&class).map(Reply::new),
        }
    }

    fn take_parameters(&self, parameters: &Parameters) -> Result<()> {
        // Where levels come from responses' tags, they come from these first.
        let nodes = parameters.rows.iter().filter(|row| !row.level.is_empty() && !row.name.is_empty());
        let tags = nodes.map(|row| (&*row.level, &*row.name)).collect::<BTreeSet<_>>().into_iter().collect();
        adopt_levels(&self.core, [&*TaskName { tags, ..TaskName::default() }.key()].into_iter())?;
        Rewriter::wait(&self.core)?.import_parameters(parameters)
    }
}
