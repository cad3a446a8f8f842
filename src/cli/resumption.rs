//! When a halted daemon opens its state again. Until then it goes on answering reads.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use crate::{engine::Engine, types::Error};

const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// By course. One that is due has the whole state opened again.
#[derive(Default)]
pub(super) struct Resumptions(BTreeMap<String, Resumption>);

impl Resumptions {
    pub fn is_any_due(&mut self, default: &Engine) -> bool {
        let mut courses = default.open_courses().into_iter().chain([(String::new(), default.clone())]);
        courses.any(|(name, course)| self.0.entry(name).or_default().is_due(&course))
    }
}

#[derive(Default)]
struct Resumption {
    next_try: Option<Instant>,
    /// When it last resumed, and after what wait. A fault that comes back at once doubles the wait.
    last: Option<(Instant, Duration)>,
    is_hopeless: bool,
}

impl Resumption {
    fn is_due(&mut self, engine: &Engine) -> bool {
        if self.is_hopeless || engine.halted().is_none() {
            return false;
        }
        let recent = self.last.filter(|(at, _)| at.elapsed() < 2 * LONGEST_WAIT);
        let wait = recent.map_or(FIRST_WAIT, |(_, wait)| LONGEST_WAIT.min(2 * wait));
        if *self.next_try.get_or_insert_with(|| Instant::now() + wait) > Instant::now() {
            return false;
        }
        match engine.can_resume() {
            Ok(true) => (self.next_try, self.last) = (None, Some((Instant::now(), wait))),
            Ok(false) | Err(Error::Io { .. }) => self.next_try = Some(Instant::now() + FIRST_WAIT),
            Err(error) => {
                log::error!("it cannot go on by itself: {error}");
                self.is_hopeless = true;
            }
        }
        self.next_try.is_none()
    }
}
