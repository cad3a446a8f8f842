//! Items, skills and branches.

use grainwise::{Engine, Options, Response, Tag, report::PageView};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use crate::{cells, engine_with, rows, shown, support::simulated, under};

fn content(engine: &Engine) -> String {
    shown(engine, |page| page.view = Some(PageView::Content))
}

#[test]
fn a_reversed_key_is_the_first_suspect_until_its_item_is_reset() {
    let (options, mut responses) = simulated(2_500, 60);
    let item = responses[0].item.clone();
    assert!(rows(&content(&engine_with(&options, &responses)), "Suspect keys").iter().all(|row| row[0] != item));
    responses.iter_mut().filter(|response| response.item == item).for_each(|response| response.correct ^= true);
    let (engine, answers) =
        (engine_with(&options, &responses), responses.iter().filter(|one| one.item == item).count());
    let skill = engine.predict("anybody", &[&item], None).unwrap().remove(0).skills.remove(0);
    assert_eq!(rows(&content(&engine), "Suspect keys")[0][..3], [&item, &skill, &answers.to_string()]);
    assert!(shown(&engine, |page| page.item = Some(item.clone())).contains("number 1 among the suspects"));
    engine.reset_item(&item).unwrap();
    assert!(rows(&content(&engine), "Suspect keys").iter().all(|row| row[0] != item));
}

#[test]
fn a_branch_holds_together_where_students_know_all_its_skills_alike() {
    let (mut random, mut responses) = (Pcg64::seed_from_u64(1), Vec::new());
    for student in 0..150 {
        let effects: [f64; 7] = std::array::from_fn(|_| random.sample(StandardNormal));
        for _ in 0..150 {
            let (skill, item) = (random.random_range(0..12), random.random_range(0..15));
            let (unit, effect) = if skill < 6 { ("apart", effects[skill]) } else { ("together", effects[6]) };
            let correct = random.random_bool(1.0 / (1.0 + (-1.3 * effect).exp()));
            let mut response = Response::new(format!("s{student}"), format!("q{skill}-{item}"), correct)
                .with_skill(format!("k{skill}"));
            response.tags.push(Tag { level: "unit".into(), node: unit.into() });
            responses.push(response);
        }
    }
    let options = Options { levels: vec!["unit".into(), "skill".into()], ..Options::default() };
    let html = content(&engine_with(&options, &responses));
    let mut verdicts: Vec<_> = rows(&html, "Branches").iter().map(|row| [row[0], row[1]]).collect();
    verdicts.sort();
    assert_eq!(
        verdicts,
        [["The whole course", "splits by skill"], ["apart", "splits by skill"], ["together", "holds together"]]
    );
}

#[test]
fn every_skill_and_item_is_on_some_page_and_can_be_looked_up() {
    let responses: Vec<_> =
        (0..250).map(|n| Response::new("s", format!("q{n}"), true).with_skill(format!("k{n}"))).collect();
    let engine = engine_with(&Options::default(), &responses);
    let pages = |view| {
        (1..=3)
            .map(|number| shown(&engine, |page| (page.view, page.page) = (Some(view), Some(number))))
            .collect::<String>()
    };
    for (html, prefix) in [(pages(PageView::Skills), "k"), (pages(PageView::Items), "q")] {
        let names: std::collections::HashSet<_> =
            cells(&html).into_iter().filter(|cell| cell.starts_with(prefix)).collect();
        assert!(names.len() == 250 && html.contains("Page 3: "), "{}", names.len());
    }
    let html = shown(&engine, |page| page.skill = Some("k249".into()));
    assert_eq!(rows(&html, "Items, from the most suspect")[0][..5], ["q249", "k249", "1", "100%", "–"]);
    let curve = under(&html, "<bdi>k249</bdi>");
    assert!(curve.contains("1 answer at try 1.") && curve.contains("dots c0") && curve.contains("dashed c1"));
}

#[test]
fn the_figures_say_when_they_cover_erased_students() {
    let (options, responses) = simulated(10, 50);
    let engine = engine_with(&options, &responses);
    engine.erase(&["s001", "s002"]).unwrap();
    assert!(
        content(&engine).contains("all 500 responses ever learned. Of those, 100 have since been voided or erased")
    );
}
