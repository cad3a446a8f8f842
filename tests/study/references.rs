//! Against what lme4, J48 and R gave for the same data; `fixtures/study/reference/make.R` recorded it.

use grainwise::study::{Attribute, Examples, PairedTest, Tree};
use serde_json::Value;

use crate::{
    results::{assert_near, fixtures, list, number},
    support::Folder,
};

fn recorded(name: &str) -> (Folder, Vec<Value>) {
    let folder = fixtures("study/reference");
    let cases: Vec<Value> = serde_json::from_str(&folder.read(name)).unwrap();
    assert!(cases.len() >= 3);
    (folder, cases)
}

#[test]
fn fits_match_glmer_with_many_or_few_responses_and_a_singular_covariance() {
    let (folder, cases) = recorded("lme4.json");
    for glmer in cases {
        let (log, level) = (glmer["log"].as_str().unwrap(), glmer["level"].as_str().unwrap());
        let fit = folder.json(&format!("fit {log} --skills skills.csv --level {level} --year-start 2024-09-01"));
        assert_eq!((&fit["converged"], &fit["singular"]), (&Value::Bool(true), &glmer["singular"]), "{log} at {level}");
        for figure in ["log_likelihood", "aic", "bic", "sd_intercept", "sd_slope", "correlation"] {
            assert_near(number(&fit[figure]), number(&glmer[figure]), 0.002);
        }
        assert_eq!(list(&fit["skills"]).len(), list(&glmer["skills"]).len());
        for (kind, name) in [("skills", "skill"), ("students", "student")] {
            for (ours, theirs) in list(&fit[kind]).iter().zip(list(&glmer[kind])) {
                assert_eq!(ours[name], theirs[name]);
                for (estimate, error) in [("intercept", "intercept_se"), ("slope", "slope_se")] {
                    assert_near(number(&ours[estimate]), number(&theirs[estimate]), 0.001);
                    assert_near(number(&ours[error]) / number(&theirs[error]), 1.0, 0.005);
                }
            }
        }
    }
}

/// The last column is the class.
fn examples(table: &str) -> Examples {
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split(',').collect()).collect();
    let (header, rows, last) = (&rows[0], &rows[1..], rows[0].len() - 1);
    let mut class_names: Vec<String> = Vec::new();
    let mut class = |name: &str| {
        class_names.iter().position(|known| known == name).unwrap_or_else(|| {
            class_names.push(name.into());
            class_names.len() - 1
        })
    };
    let classes = rows.iter().map(|row| class(row[last])).collect();
    let attribute = |column: usize| Attribute::new(header[column], rows.iter().map(|row| Some(row[column])));
    Examples { attributes: (0..last).map(attribute).collect(), class_names, classes }
}

#[test]
fn trees_and_their_cross_validation_match_j48_with_nominal_numeric_and_missing_values() {
    let (folder, cases) = recorded("j48.json");
    for j48 in cases {
        let examples = examples(&folder.read(j48["table"].as_str().unwrap()));
        let count = examples.classes.len() as f64;
        let tree = Tree::learn(examples).unwrap();
        assert_eq!(
            tree.lines().collect::<Vec<_>>(),
            list(&j48["lines"]).iter().map(|line| line.as_str().unwrap()).collect::<Vec<_>>()
        );
        assert_near(tree.accuracy.unwrap() * count, number(&j48["right_in_cross_validation"]), 1e-9);
    }
}

#[test]
fn a_tree_over_few_examples_or_only_names_is_one_leaf_with_no_accuracy() {
    let tree = Tree::learn(examples("name,best\na,x\nb,y\nc,x\nd,x\ne,y")).unwrap();
    assert_eq!(tree.lines().collect::<Vec<_>>(), [": x (5.0/2.0)"]);
    assert_eq!((tree.accuracy, tree.majority_rate), (None, 0.6));
}

#[test]
fn paired_tests_match_r() {
    for r in recorded("t_test.json").1 {
        let test =
            PairedTest::of(list(&r["first"]).iter().map(number).zip(list(&r["second"]).iter().map(number))).unwrap();
        let ours = [test.difference, test.low, test.high, test.t, test.df as f64, test.p.ln()];
        for (ours, name) in ours.into_iter().zip(["difference", "low", "high", "t", "df", "log_p"]) {
            assert_near(ours, number(&r[name]), 1e-6);
        }
    }
}

#[test]
fn pairs_that_cannot_be_tested_give_no_test() {
    assert_eq!(PairedTest::of([]), None);
    assert_eq!(PairedTest::of([(1.0, 2.0)]), None);
    assert_eq!(PairedTest::of([(1.0, 2.0), (3.0, 4.0)]), None);
}
