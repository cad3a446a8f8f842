//! Where a state stands in the partition, and agreeing with the other replicas on how its history began.
//!
//! A new replica supposes that the history began from its own settings, and learns the partition under them. At the
//! first proposal that it meets, it either is confirmed or starts over from that one. If it meets none, it makes its own.

use std::num::NonZero;

use super::{clients::Clients, reader::lost, record::Begin};
use crate::{
    engine::{Engine, Founding, Membership, TopicPosition},
    types::{Invalid, Result, Shard},
};

/// What the brokers say of the partition.
#[derive(Clone, Copy)]
pub(super) struct Survey {
    pub partitions: NonZero<u32>,
    pub first: i64,
    pub end: i64,
}

pub(super) struct Standing {
    pub membership: Membership,
    pub position: TopicPosition,
    /// This replica's own, until the partition confirms one.
    pub proposal: Option<Begin>,
    /// A state with a past of its own applies nothing before that, since it could not start over.
    pub is_applying: bool,
}

/// What a proposal in the partition means for a replica.
pub(super) enum Consequence {
    None,
    ReadAgain,
}

/// Refuses a state that is a replica of something else.
pub(super) fn check_membership(engine: &Engine, clients: &Clients) -> Result<()> {
    match engine.membership() {
        Some(Membership { topic, shard, .. })
            if topic != clients.topic || shard.partition as i32 != clients.partition =>
        {
            Err(Invalid::Replica.error(format!(
                "this state is a replica of topic {topic}, partition {}, and not of {}; give each its own directory",
                shard.partition, clients.name
            )))
        }
        _ => Ok(()),
    }
}

impl Standing {
    pub fn find(engine: &Engine, clients: &Clients, survey: Survey) -> Result<Self> {
        let (Some(membership), Some(position)) = (engine.membership(), engine.topic_position()) else {
            return Self::join(engine, clients, survey);
        };
        if !(survey.first..=survey.end).contains(&position.next) {
            return Err(lost(&clients.name, position.next));
        }
        if survey.partitions != membership.shard.partitions {
            log::error!(
                "the topic has {} partitions, and students are spread over the {} that it began with; producers that go \
                 by the new number will have responses rejected",
                survey.partitions,
                membership.shard.partitions
            );
        }
        let proposal = engine.supposed_founding()?.map(|founding| begin(&membership, founding));
        Ok(Self { membership, position, proposal, is_applying: true })
    }

    fn join(engine: &Engine, clients: &Clients, Survey { partitions, first, end }: Survey) -> Result<Self> {
        let first_offset = i64::try_from(clients.settings.first_offset).unwrap_or(i64::MAX);
        if !(first..=end).contains(&first_offset) {
            return Err(Invalid::setting("kafka.first_offset").error(format!(
                "a new replica begins at offset {first_offset}, and {} has only those from {first} to {end}, as retention \
                 leaves it. Start from a backup of another replica, or, if there has been none, with --first-offset {first}",
                clients.name
            )));
        }
        let (topic, history) = (clients.topic.clone(), clients.settings.history.clone());
        let shard = Shard { partition: clients.partition as u32, partitions };
        let membership = Membership { topic, shard, history, first_offset, is_confirmed: false };
        let founding = engine.own_founding(shard)?;
        let is_applying = founding.is_self_contained();
        if is_applying {
            engine.begin_history(&membership, &founding)?;
        }
        let (position, proposal) =
            (TopicPosition { next: first_offset, last: None }, Some(begin(&membership, founding)));
        Ok(Self { membership, position, proposal, is_applying })
    }

    /// Takes a proposal whose message ends at `end`.
    pub fn hear(&mut self, engine: &Engine, found: &Begin, end: TopicPosition) -> Result<Consequence> {
        let is_of_this_history =
            |own: &&Begin| (&own.history, own.first_offset) == (&found.history, found.first_offset);
        let Some(own) = self.proposal.as_ref().filter(is_of_this_history) else { return Ok(Consequence::None) };
        let is_same = own.founding == found.founding;
        if is_same && self.is_applying {
            self.proposal = None;
            return engine.confirm_history(end).map(|()| Consequence::None);
        }
        if !is_same && !found.founding.is_self_contained() {
            return Err(Invalid::Replica.error(
                "this partition's history began from a state that held responses already; start from a backup of one \
                 of its replicas",
            ));
        }
        if !is_same && !own.founding.is_self_contained() {
            return Err(Invalid::Replica.error(
                "this state holds responses, and the partition has a history that began without them; start from an \
                 empty directory, or begin another history with `history` under [kafka]",
            ));
        }
        if !is_same {
            log::info!(
                "the partition's history began from other settings than this daemon's; reading it again under those"
            );
        }
        let shard = Shard { partitions: found.founding.partitions, ..self.membership.shard };
        engine.begin_history(&Membership { shard, ..self.membership.clone() }, &found.founding)?;
        Ok(Consequence::ReadAgain)
    }
}

fn begin(membership: &Membership, founding: Founding) -> Begin {
    Begin { history: membership.history.clone(), first_offset: membership.first_offset, founding }
}
