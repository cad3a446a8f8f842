//! A build without the `kafka` feature refuses to be a replica.

use std::sync::Arc;

use super::{courses::CourseWorkers, sources::EngineSink};
use crate::{
    config::KafkaSettings,
    engine::Engine,
    types::{Error, Invalid, Result},
};

pub(super) enum Replica {}

impl Replica {
    pub fn open(_: &Engine, _: KafkaSettings) -> Result<Self> {
        Err(Invalid::setting("kafka").error("this build has no Kafka client; build it with `--features kafka`"))
    }

    pub fn follow(&mut self, _: EngineSink, _: Arc<CourseWorkers>) -> Result<()> {
        match *self {}
    }

    pub fn failure(&self) -> Option<Error> {
        match *self {}
    }
}
