//! Items, for their authors: suspect keys, the hardest, any one by name, and the whole list.

use super::{
    context::Context,
    figures::{count, counted, percent, rounded},
    links::{Address, Link},
    options::PageView,
    paging::Paging,
    table::Table,
};
use crate::{
    curriculum::{Curriculum, Node},
    evaluation::Scorecard,
    model::skills,
    types::{Id, ItemId, Missing, Result},
};

const LISTED: usize = 10;
const PAGE: usize = 100;
/// An item is suspect from this log likelihood ratio, and strongly so from the next: about 20 and 1,000 to 1.
const SUSPECT: f64 = 3.0;
const STRONG: f64 = 7.0;
/// An item needs so many answers to be called hard.
const FEWEST_ANSWERS: u32 = 10;
const COLUMNS: [&str; 6] = ["item", "skill", "answers", "right", "correlation", "evidence"];
const KEY: &str = "The correlation is that of the outcome with the student's strength on the skill. The evidence is for a reversed key: \
    above 3 is suspect, and above 7 strong.";

/// The answered items of a unit, each with the evidence that its key is reversed.
pub(super) struct Items<'a> {
    context: &'a Context<'a>,
    curriculum: &'a Curriculum,
    scorecard: &'a Scorecard,
    evidence: Vec<(ItemId, f64)>,
}

impl<'a> Items<'a> {
    pub fn new(context: &'a Context, curriculum: &'a Curriculum, scorecard: &'a Scorecard, unit: Node) -> Self {
        let mut evidence = scorecard.key_evidence(curriculum);
        if unit != Node::ROOT {
            evidence.retain(|&(item, _)| curriculum.item_nodes(item).contains(&unit));
        }
        Self { context, curriculum, scorecard, evidence }
    }

    pub fn suspects(&self) -> Table {
        let suspects = self.evidence.iter().filter(|(_, evidence)| *evidence >= SUSPECT).count();
        let caption = match suspects {
            0 => "No item looks as if its key were wrong.".into(),
            _ => format!(
                "Suspect: {} of {}. Stronger students do worse on such an item, or it is far harder or easier than \
                 the rest of its skill. {KEY}",
                count(suspects),
                counted(self.evidence.len(), "item"),
            ),
        };
        let rows = self.rows(0..suspects.min(LISTED), |_, evidence| -evidence);
        let more = self.context.address.view(PageView::Items).offer("Every item, from the most suspect");
        Table { more, ..Table::new("Suspect keys", caption, COLUMNS, rows) }
    }

    /// The upper end of an interval ranks them, so that none is here by luck.
    pub fn hardest(&self) -> Option<Table> {
        let tally = |item| Some(self.scorecard.item(item)).filter(|tally| tally.responses >= FEWEST_ANSWERS);
        let upper_end = |item, _| {
            tally(item).map_or(f64::MAX, |tally| tally.share_right() + 0.5 / f64::from(tally.responses).sqrt())
        };
        let ranked = self.evidence.iter().filter(|&&(item, _)| tally(item).is_some()).take(LISTED).count();
        let caption = format!("Among those with {FEWEST_ANSWERS} answers or more.");
        (ranked > 0).then(|| Table::new("Hardest items", caption, COLUMNS, self.rows(0..ranked, upper_end)))
    }

    /// `here` leads to this list.
    pub fn all(&self, here: &Address) -> Table {
        let paging = Paging::new(self.evidence.len(), PAGE, self.context.options.page, here);
        let rows = self.rows(paging.range.clone(), |_, evidence| -evidence);
        let caption = if self.evidence.is_empty() { "None has been answered yet." } else { KEY };
        Table { paging, ..Table::new("Items, from the most suspect", caption, COLUMNS, rows) }
    }

    pub fn one(&self, name: &str) -> Result<Table> {
        let missing = || Missing::Item(name.into()).error(format!("there is no item {name:?}"));
        let item = self.curriculum.find_item(name).ok_or_else(missing)?;
        let evidence = self.evidence.iter().find(|(other, _)| *other == item).map(|&(_, evidence)| evidence);
        let verdict = match evidence {
            None => "Nobody has answered it yet.".into(),
            Some(own @ SUSPECT..) => format!(
                "There is {} evidence that its key is wrong, and it is number {} among the suspects. Once it is mended, \
                 reset the item, so that it is learned afresh.",
                if own >= STRONG { "strong" } else { "some" },
                1 + self.evidence.iter().filter(|(_, other)| *other > own).count(),
            ),
            Some(_) => "Nothing suggests that its key is wrong.".into(),
        };
        let rows = self.skill_links(item).map(|skill| self.row(item, skill, evidence));
        Ok(Table::new("Its answers", format!("{verdict} {KEY}"), COLUMNS, rows))
    }

    /// Those at these places, from the lowest rank.
    fn rows(&self, places: std::ops::Range<usize>, rank: impl Fn(ItemId, f64) -> f64) -> Vec<[Link; 6]> {
        let mut ranked: Vec<_> =
            self.evidence.iter().map(|&(item, evidence)| (rank(item, evidence), item, evidence)).collect();
        let order = |one: &(f64, ItemId, f64), other: &(f64, ItemId, f64)| {
            one.0.total_cmp(&other.0).then(one.1.index().cmp(&other.1.index()))
        };
        if places.end < ranked.len() {
            ranked.select_nth_unstable_by(places.end, order);
        }
        ranked[..places.end].sort_unstable_by(order);
        let row = |&(_, item, evidence): &(f64, ItemId, f64)| {
            let skills = self
                .skill_links(item)
                .reduce(|all, one| Link { text: format!("{}, {}", all.text, one.text), href: None });
            self.row(item, skills.expect("an untagged item has the root"), Some(evidence))
        };
        ranked[places].iter().map(row).collect()
    }

    fn skill_links(&self, item: ItemId) -> impl Iterator<Item = Link> {
        skills(self.curriculum.item_nodes(item)).iter().map(|&skill| match skill {
            Node::ROOT => "untagged".into(),
            _ => self.context.address.to("skill", self.curriculum.node_name(skill)),
        })
    }

    fn row(&self, item: ItemId, skill: Link, evidence: Option<f64>) -> [Link; 6] {
        let tally = self.scorecard.item(item);
        let or_dash = |figure: Option<String>| figure.unwrap_or_else(|| "–".into()).into();
        [
            self.context.address.to("item", self.curriculum.item_name(item)),
            skill,
            count(tally.responses).into(),
            or_dash((tally.responses > 0).then(|| percent(tally.share_right()))),
            or_dash(tally.correlation().map(|correlation| rounded(correlation, 2))),
            or_dash(evidence.map(|evidence| rounded(evidence, 1))),
        ]
    }
}
