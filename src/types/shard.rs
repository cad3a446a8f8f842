//! Which partition of a topic has which students.

use std::num::NonZero;

use serde::{Deserialize, Serialize};

use super::{
    error::{Error, Invalid},
    text::shown,
};

/// One partition among all of its topic's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub partition: u32,
    pub partitions: NonZero<u32>,
}

/// A student of another shard.
pub(crate) struct Elsewhere {
    pub partition: u32,
    own: Shard,
}

impl Shard {
    /// Where Kafka's Java client sends a message with this name as its key.
    pub fn check(self, student: &str) -> Result<(), Elsewhere> {
        let partition = (murmur2::murmur2(student.as_bytes(), murmur2::KAFKA_SEED) & 0x7fff_ffff) % self.partitions;
        if partition == self.partition { Ok(()) } else { Err(Elsewhere { partition, own: self }) }
    }

    /// The cause and the remedy, for a response.
    pub fn check_response(self, student: &str) -> Result<(), String> {
        self.check(student).map_err(|elsewhere| {
            format!(
                "{}; send it there, as the Java client or `partitioner=murmur2_random` does with the student as the key",
                elsewhere.describe(student)
            )
        })
    }
}

impl Elsewhere {
    fn describe(&self, student: &str) -> String {
        let Shard { partition: own, partitions } = self.own;
        format!("student {} belongs to partition {} of {partitions}, and this is {own}", shown(student), self.partition)
    }

    pub fn error(self, student: &str) -> Error {
        Invalid::OtherShard(self.partition).error(format!("{}; ask a daemon of theirs", self.describe(student)))
    }
}
