//! The curriculum, for its authors: all of it, a unit, a skill or an item.

use askama::Template;

use super::{
    branches, context::Context, curves::Curves, figures::count, items::Items, links::Link, options::PageView,
    table::Table,
};
use crate::{
    curriculum::{Curriculum, Node},
    evaluation::Scorecard,
    types::{Missing, Result},
};

#[derive(Default, Template)]
#[template(path = "content.html")]
pub(super) struct ContentSection {
    /// Lists of related nodes, each after a few words.
    relations: Vec<(&'static str, Vec<Link>)>,
    tables: Vec<Table>,
    curves: Option<Curves>,
    coverage: String,
}

impl ContentSection {
    pub fn new(context: &Context) -> Result<Self> {
        let section =
            context.engine.with_population(|curriculum, scorecard| Self::of(context, curriculum, scorecard))?;
        let status = context.engine.status();
        let coverage = match status.scored.saturating_sub(status.responses) {
            0 => "These figures come from all the responses.".into(),
            gone => format!(
                "These figures come from all {} responses ever learned. Of those, {} have since been voided or erased, \
                 and a rebuild would leave them out.",
                count(status.scored),
                count(gone)
            ),
        };
        Ok(Self { coverage, ..section })
    }

    fn of(context: &Context, curriculum: &Curriculum, scorecard: &Scorecard) -> Result<Self> {
        let (options, unit) = (context.options, context.unit(curriculum)?);
        let items = |unit| Items::new(context, curriculum, scorecard, unit);
        let curves = |unit| Some(Curves::new(context, curriculum, scorecard, unit));
        let branches = |unit| branches::table(context, curriculum, scorecard, unit);
        Ok(match (&options.item, &options.skill, options.view) {
            (Some(item), ..) => Self { tables: vec![items(Node::ROOT).one(item)?], ..Self::default() },
            (_, Some(name), _) => {
                let missing = |_| Missing::Skill(name.clone()).error(format!("there is no skill {name:?}"));
                let skill = curriculum.require_skill_or_node(name).map_err(missing)?;
                let tables = branches(skill)
                    .into_iter()
                    .chain([items(skill).all(&context.address.with("skill", name))])
                    .collect();
                Self {
                    relations: relations(context, curriculum, skill),
                    tables,
                    curves: curves(skill),
                    ..Self::default()
                }
            }
            (.., Some(PageView::Items)) => {
                Self { tables: vec![items(unit).all(&context.address.view(PageView::Items))], ..Self::default() }
            }
            (.., Some(PageView::Skills)) => Self { curves: curves(unit), ..Self::default() },
            _ => {
                let items = items(unit);
                let tables = [Some(items.suspects()), branches(unit), items.hardest()].into_iter().flatten().collect();
                Self { tables, curves: curves(unit), ..Self::default() }
            }
        })
    }
}

fn relations(context: &Context, curriculum: &Curriculum, skill: Node) -> Vec<(&'static str, Vec<Link>)> {
    let content = context.address.view(PageView::Content);
    let units = curriculum.ancestors(skill).iter().map(|&unit| content.to("within", curriculum.node_name(unit)));
    let required =
        curriculum.prerequisites(skill).iter().map(|&other| context.address.to("skill", curriculum.node_name(other)));
    let all: [(_, Vec<Link>); 2] = [("Part of", units.collect()), ("It requires", required.collect())];
    all.into_iter().filter(|(_, links)| !links.is_empty()).collect()
}
