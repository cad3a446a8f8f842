//! The thread that asks where the partition ends, says when the replica falls behind, and commits its offset for lag
//! monitors.

use std::time::{Duration, Instant};

use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{CommitMode, Consumer as _},
};

use super::link::Link;
use crate::engine::Engine;

const PROBE_PERIOD: Duration = Duration::from_millis(200);
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
const COMMIT_PERIOD: Duration = Duration::from_secs(1);

/// It ends with the follower.
pub(super) fn monitor(link: &Link, engine: &Engine) {
    let (mut committed, mut told, mut is_in_touch) = (Instant::now(), Instant::now(), false);
    let mut was_ready = None;
    while link.tracker.wait_to_probe(PROBE_PERIOD) {
        is_in_touch = link.probe(PROBE_TIMEOUT).is_ok();
        if told.elapsed() >= PROBE_PERIOD {
            tell_of_lag(link, engine, is_in_touch, &mut was_ready);
            // It has no messages, and this lets the listener hear of its errors.
            while link.enquirer.poll(Duration::ZERO).is_some() {}
            told = Instant::now();
        }
        if is_in_touch && committed.elapsed() >= COMMIT_PERIOD {
            commit(link);
            committed = Instant::now();
        }
    }
    if is_in_touch {
        commit(link);
    }
}

/// `was_ready` is `None` until it has first caught up.
fn tell_of_lag(link: &Link, engine: &Engine, is_in_touch: bool, was_ready: &mut Option<bool>) {
    let (progress, name) = (link.tracker.progress(), &link.clients.name);
    let fault = match is_in_touch {
        true => format!("This replica is behind {name}, with a lag of {}.", progress.lag),
        false => format!("This replica is out of touch with the brokers of {name}."),
    };
    match progress.has_caught_up.then(|| (was_ready.replace(progress.is_ready), progress.is_ready)) {
        Some((None, _)) => engine.forget_origin().unwrap_or_else(|error| log::warn!("{error}")),
        Some((Some(true), false)) => log::warn!("{fault} /readyz fails until it has caught up"),
        Some((Some(false), true)) => log::info!("caught up with {name}"),
        _ => {}
    }
    engine.set_faults("kafka", (!progress.is_ready).then_some(fault).into_iter().collect());
}

/// Nothing goes by the group's offset, so a failure is only told.
fn commit(link: &Link) {
    let (Some(applied), mut list) = (link.tracker.applied(), TopicPartitionList::new()) else { return };
    let committed = list
        .add_partition_offset(&link.clients.topic, link.clients.partition, Offset::Offset(applied))
        .and_then(|()| link.enquirer.commit(&list, CommitMode::Async));
    committed.unwrap_or_else(|error| link.clients.listener.complain("commit", error));
}
