//! Finding students, classes, units, skills and items by a part of their names.

use askama::Template;

use super::{context::Context, figures::count, links::Link, options::PageView, paging::Paging};
use crate::{
    curriculum::Curriculum,
    types::{Id, ItemId, Result},
};

const STUDENTS_PER_PAGE: usize = 200;
const LISTED: usize = 50;

#[derive(Template)]
#[template(path = "search.html")]
pub(super) struct SearchSection {
    text: String,
    students: Vec<Link>,
    paging: Paging,
    /// The query that a class of ticked students keeps, if the page is served.
    kept: Option<Vec<(&'static str, String)>>,
    others: Vec<Matches>,
}

struct Matches {
    title: &'static str,
    links: Vec<Link>,
    /// How many more there are, if any.
    more: Option<String>,
}

/// The words that a name must hold, in any order, whatever their case and accents.
struct Words(Vec<String>);

impl Words {
    fn of(text: &str) -> Self {
        let words = text.split(|letter: char| letter.is_whitespace() || letter == ',').map(fold);
        Self(words.map(|word| word.trim().to_owned()).filter(|word| !word.is_empty()).collect())
    }

    /// The shortest first, since those are the nearest; without words, in order of name.
    fn select<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let is_match = |name: &&str| {
            let folded = fold(name);
            !name.is_empty() && self.0.iter().all(|word| folded.contains(word))
        };
        let mut matches: Vec<&str> = names.filter(is_match).collect();
        matches.sort_unstable_by_key(|&name| (if self.0.is_empty() { 0 } else { name.len() }, name));
        matches
    }

    fn list<'a>(
        &self,
        title: &'static str,
        names: impl Iterator<Item = &'a str>,
        link: impl Fn(&str) -> Link,
    ) -> Matches {
        let matches = self.select(names);
        let more = (matches.len() > LISTED).then(|| count(matches.len() - LISTED));
        Matches { title, links: matches.into_iter().take(LISTED).map(link).collect(), more }
    }
}

fn fold(text: &str) -> String {
    let mut plain = deunicode::deunicode(text);
    plain.make_ascii_lowercase();
    plain
}

impl SearchSection {
    /// With no words, it lists every student.
    pub fn new(context: &Context, text: &str) -> Result<Self> {
        let (Context { engine, options, address, .. }, words) = (context, Words::of(text));
        let (class, everyone);
        let students = if options.class_only {
            class = engine.class_named(options.class_name.as_deref().unwrap_or_default())?;
            words.select(class.students.iter().map(String::as_str))
        } else {
            everyone = engine.state_reader().names();
            words.select(everyone.iter())
        };
        let paging = Paging::new(students.len(), STUDENTS_PER_PAGE, options.page, &address.with("find", text));
        let mut others = Vec::new();
        if !words.0.is_empty() {
            if !options.class_only {
                let (classes, address) = (engine.state_reader().class_names(), address.without(&["students"]));
                others
                    .push(words.list("Classes", classes.iter().map(String::as_str), |name| address.to("class", name)));
            }
            others.extend(engine.with_population(|curriculum, _| in_curriculum(context, curriculum, &words)));
            others.retain(|matches| !matches.links.is_empty());
        }
        Ok(Self {
            text: text.into(),
            students: students[paging.range.clone()].iter().map(|name| address.to("student", name)).collect(),
            paging,
            kept: address.is_served.then(|| address.without(&["class", "students"]).kept),
            others,
        })
    }
}

fn in_curriculum(Context { options, address, .. }: &Context, curriculum: &Curriculum, words: &Words) -> Vec<Matches> {
    let names = |depth| curriculum.nodes_at(depth).iter().map(|&node| curriculum.node_name(node));
    let (finest, class) = (curriculum.finest(), address.view(PageView::Class));
    let units = words.list("Units", (1..finest).flat_map(names), |name| class.to("within", name));
    if options.class_only {
        return vec![units, words.list("Skills", names(finest), |name| class.to("within", name))];
    }
    let items = ItemId::all(curriculum.item_count()).map(|item| curriculum.item_name(item));
    vec![
        units,
        words.list("Skills", names(finest), |name| address.to("skill", name)),
        words.list("Items", items, |name| address.to("item", name)),
    ]
}
