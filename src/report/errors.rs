//! Pages that say what went wrong, and lead on from there.

use super::{context::Context, layout::Page, links::Link, options::PageOptions, search::SearchSection, views::frame};
use crate::{
    engine::Engine,
    types::{Detail, Error, Invalid, Missing, Result},
};

/// For a name that nothing has, a page with the names that are like it. Any other error is returned.
pub(crate) fn near_matches(engine: &Engine, options: PageOptions, error: Error) -> Result<String> {
    let (kind, name) = match &error {
        Error::NotFound(Detail { kind: Missing::Student(name), .. }) => ("student", name),
        Error::NotFound(Detail { kind: Missing::Item(name), .. }) => ("item", name),
        Error::NotFound(Detail { kind: Missing::Skill(name), .. }) => ("skill", name),
        Error::NotFound(Detail { kind: Missing::Class(name), .. }) => ("class", name),
        Error::Input(Detail { kind: Invalid::UnknownNode(name), .. }) => ("unit", name),
        _ => return Err(error),
    };
    let class_name = options.class_name.filter(|_| kind != "class");
    let within = options.within.filter(|_| kind != "unit");
    let options = PageOptions { class_name, within, student: None, find: Some(name.clone()), live: None, ..options };
    let context = Context::new(engine, &options);
    let mut page = Page { title: format!("There is no {kind} “{name}”"), ..frame(&context) };
    page.add(SearchSection::new(&context, name)?);
    page.html()
}

/// `home` is the address of the first page.
pub(crate) fn error_page(title: &str, explanation: &str, home: &str) -> Result<String> {
    let back = Link { text: "Go to the first page".into(), href: Some(home.into()) };
    Page { title: title.into(), messages: vec![("notice", explanation.into()), ("", back)], ..Page::default() }.html()
}
