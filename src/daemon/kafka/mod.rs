//! A daemon as a replica of one partition of a Kafka topic. Kafka orders and replicates; the state is a function of the
//! partition's messages, and of nothing else.

mod applier;
mod clients;
mod follower;
mod joining;
mod link;
mod monitor;
mod portion;
mod publisher;
mod reader;
mod record;
mod replica;
mod tracker;

pub(super) use self::replica::Replica;
