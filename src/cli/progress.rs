//! A bar for each stage of a long command. It shows only on a terminal, and leaves nothing behind.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

use crate::types::progress::Watcher;

#[derive(Default)]
pub(super) struct Bars(Mutex<Option<ProgressBar>>);

impl Watcher for Bars {
    fn begin(&self, stage: &'static str, total: u64) {
        let template = if total == 0 { "{spinner} {msg}, {elapsed}" } else { "{bar:30} {msg} {percent}%, {eta} left" };
        let style = ProgressStyle::with_template(template).expect("the template is fixed");
        let bar = ProgressBar::new(total).with_style(style).with_message(stage).with_finish(ProgressFinish::AndClear);
        *self.0.lock() = Some(bar);
    }

    fn advance(&self, amount: u64) {
        self.0.lock().iter().for_each(|bar| bar.inc(amount));
    }

    fn end(&self) {
        *self.0.lock() = None;
    }
}
