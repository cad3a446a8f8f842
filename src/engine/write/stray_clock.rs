//! Keeping arrival times in order, and mending those that were stamped while the system clock was wrong.

use std::borrow::Cow;

use super::writer::Writer;
use crate::{
    store::{Answer, Entry},
    types::{Excursion, Result, Submission, Time, When},
};

impl Writer<'_> {
    /// Reads the clock, before `requests` are stored. A replica's has stamped nothing.
    pub fn watch_clock(&mut self, requests: &[Submission]) -> Result<()> {
        if self.core.is_replica() {
            return Ok(());
        }
        let ended = self.core.clock.lock().read(requests.iter().flat_map(|request| request.batch.students.iter()));
        ended.map_or(Ok(()), |excursion| self.mend_arrivals(&excursion, Time::now()))
    }

    /// A replica's arrival times are its messages'.
    pub(super) fn order_arrivals(&self, requests: &mut [Cow<Submission>]) {
        if self.core.is_replica() {
            return;
        }
        let mut clock = self.core.clock.lock();
        for request in requests {
            let Some(stamped) = request.arrival() else { continue };
            let arrival = clock.keep_in_order(stamped);
            if arrival != stamped {
                request.to_mut().set_arrival(arrival);
            }
        }
    }

    fn mend_arrivals(&mut self, Excursion { before, step, students }: &Excursion, now: Time) -> Result<()> {
        let mended = |time: Time| {
            Some(Time(time.0 - step)).filter(|time| (before.time.0 - 1000..=now.0 + 1000).contains(&time.0))
        };
        let entries = self.prepare(|state| {
            let mut entries = Vec::new();
            for student in students.iter().filter_map(|name| state.catalog.students.find(name)) {
                let past = state.cache.peek(student, &state.estimates)?.history.read(student, &state.estimates)?;
                let numbered = past.answers()?.into_iter().zip(0..).collect::<Vec<_>>();
                let arrivals = numbered.iter().rev().filter(|(answer, _)| matches!(answer.when(), When::Arrival(_)));
                let mut strays =
                    arrivals.map_while(|(answer, nth)| Some((answer, *nth, mended(answer.when().time()?)?))).peekable();
                while let Some((stray, nth, time)) = strays.next() {
                    let mut answer = Answer::new(stray.task, When::Arrival(time), stray.correct(), "");
                    answer.set_ends_delivery(strays.peek().is_none());
                    entries.push(Entry::Amendment { student, nth, answer });
                }
            }
            Ok(entries)
        })?;
        if !entries.is_empty() {
            log::warn!(
                "the system clock was {} s off for a while; mended {} arrival times",
                step / 1000,
                entries.len()
            );
        }
        self.commit_entries(entries)
    }
}
