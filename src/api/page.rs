//! The page, for whoever may see it.

use serde::{Deserialize, Serialize};

use super::{
    confinement::Confinement,
    request::{Api, Request},
};
use crate::{
    report::{self, PageOptions, PageView},
    types::Result,
};

/// A name is sought in any run of up to this many pieces between commas.
const MOST_PIECES: usize = 4;

#[derive(Serialize, Deserialize)]
pub(crate) struct GetPage(pub PageOptions);

impl Request for GetPage {
    type Reply = String;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        report::page(api.engine, &self.0)
    }
}

/// The page for somebody at a browser, who gets near matches in place of a name that nothing has.
#[derive(Serialize, Deserialize)]
pub(crate) struct ServePage {
    pub options: PageOptions,
    /// The students of a class as somebody typed them, with commas or line ends between.
    pub typed: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ServedPage {
    pub html: String,
    pub is_found: bool,
}

impl ServePage {
    /// A name may hold commas itself, so the longest known one is taken first.
    fn read_typed(&mut self, is_known: impl Fn(&str) -> bool) {
        let Some(typed) = self.typed.take() else { return };
        let mut names = Vec::new();
        for line in typed.lines() {
            let pieces: Vec<&str> = line.split(',').collect();
            let mut rest = &pieces[..];
            while !rest.is_empty() {
                let is_name = |length: &usize| is_known(&rest[..*length].join(","));
                let (name, after) = rest.split_at((2..=rest.len().min(MOST_PIECES)).rev().find(is_name).unwrap_or(1));
                names.push(name.join(",").trim().to_owned());
                rest = after;
            }
        }
        names.retain(|name| !name.is_empty());
        self.options.class = (!names.is_empty()).then_some(names);
    }
}

impl Request for ServePage {
    type Reply = ServedPage;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        class.engine.state_reader().with_class_test(class.name, |is_member| self.read_typed(is_member));
        let options = &mut self.options;
        if options.is_about_content() || options.view == Some(PageView::Overview) {
            return Err(Confinement::refusal());
        }
        options.class_only = true;
        class.narrow(&mut options.class_name)?;
        class.check_students(options.student.as_slice())?;
        class.check_students(options.class.as_deref().unwrap_or_default())
    }

    fn answer(mut self, api: Api) -> Result<Self::Reply> {
        self.read_typed(|name| api.engine.state_reader().present_name(name).is_some());
        match report::page(api.engine, &self.options) {
            Ok(html) => Ok(ServedPage { html, is_found: true }),
            Err(error) => {
                Ok(ServedPage { html: report::near_matches(api.engine, self.options, error)?, is_found: false })
            }
        }
    }
}
