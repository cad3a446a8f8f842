//! The paper's preset and its two preprocessing rules.

use grainwise::{Engine, ModelSettings, Options, Preset, Response, Time};

use crate::{START, course, mastery, practise, support::Folder};

fn engine(settings: ModelSettings) -> Engine {
    let mut skills = course();
    skills.rows.iter_mut().filter(|row| row.item == "b1-0").for_each(|row| row.scaffold_of = Some("a0-0".into()));
    Engine::in_memory(&Options { model: Some(settings), ..Options::with_skills(skills) }).unwrap()
}

fn paper() -> ModelSettings {
    ModelSettings { preset: Preset::Paper, ..ModelSettings::default() }
}

#[test]
fn a_wrong_answer_counts_against_the_weakest_skill_alone_but_is_scored_on_all() {
    for (credit_blame, responses) in [(None, [4, 5]), (Some(false), [5, 5])] {
        let engine = engine(ModelSettings { credit_blame, ..paper() });
        practise(&engine, "s", "a0", "1111");
        practise(&engine, "s", "b0", "0010");
        let at = Time(START + Time::DAY);
        let asked = engine.predict("s", &["both-0"], Some(at)).unwrap()[0].p_correct;
        assert_eq!(engine.observe(&Response::new("s", "both-0", false).at(at)).unwrap().p_correct, Some(asked));
        assert_eq!(["a0", "b0"].map(|skill| mastery(&engine, "s", skill).responses), responses);
    }
}

#[test]
fn a_right_original_teaches_its_scaffolds_without_counting_them() {
    let scaffold_after = |scaffold_compensation, outcome| {
        let engine = engine(ModelSettings { scaffold_compensation, ..paper() });
        practise(&engine, "s", "a0", outcome);
        let scaffold = mastery(&engine, "s", "b1");
        assert_eq!(
            (engine.status().responses, engine.student("s", None).unwrap().responses, scaffold.responses),
            (1, 1, 0)
        );
        scaffold.p
    };
    assert!(scaffold_after(None, "1") > scaffold_after(Some(false), "1"));
    assert_eq!(scaffold_after(None, "0"), scaffold_after(Some(false), "0"));
}

#[test]
fn months_count_from_the_september_before_unless_the_year_start_is_set() {
    let folder = Folder::new();
    folder.ok("simulate --students 5 --responses 40 --out .");
    let students = |name: &str, setting: &str| {
        folder.write("model.toml", format!("[model]\npreset = \"paper\"\n{setting}"));
        folder.ok(&format!("replay events.csv --skills skills.csv --config model.toml --state {name}"));
        folder.ok(&format!("export students --state {name}"))
    };
    let default = students("default", "");
    assert_eq!(default, students("date", "year_start = 2024-09-01"));
    assert_eq!(default, students("text", "year_start = \"2024-09-01\""));
    assert_ne!(default, students("other", "year_start = 2024-01-01"));
}

#[test]
fn one_pass_agrees_with_the_batch_fit() {
    let folder = Folder::new();
    folder.ok("simulate --students 150 --responses 300 --out .");
    folder.ok("replay events.csv --skills skills.csv --preset paper --state state");
    let fit = folder.json("fit events.csv --skills skills.csv --level strand");
    let live = folder.ok("export students --state state");
    // The last sitting is eight and a half months into the year.
    let pair = |(batch, live): (&serde_json::Value, &str)| {
        let ability = batch["intercept"].as_f64().unwrap() + 8.5 * batch["slope"].as_f64().unwrap();
        (ability, live.split(',').nth(3).unwrap().parse::<f64>().unwrap())
    };
    let pairs: Vec<_> = fit["students"].as_array().unwrap().iter().zip(live.lines().skip(1)).map(pair).collect();
    let mean = |of: fn(&(f64, f64)) -> f64| pairs.iter().map(of).sum::<f64>() / pairs.len() as f64;
    let (x, y) = (mean(|pair| pair.0), mean(|pair| pair.1));
    let spreads = (mean(|pair| pair.0 * pair.0) - x * x) * (mean(|pair| pair.1 * pair.1) - y * y);
    let correlation = (mean(|pair| pair.0 * pair.1) - x * y) / spreads.sqrt();
    assert!(correlation > 0.98, "{correlation}");
}
