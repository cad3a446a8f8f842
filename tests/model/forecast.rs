//! Exam forecasts.

use grainwise::{ExamItem, Tag};

use crate::{practise, replayed, share, simulation, taught_course};

fn item(name: &str, points: f64) -> ExamItem {
    ExamItem { item: name.into(), tags: Vec::new(), points }
}

#[test]
fn the_interval_covers_nine_simulated_scores_in_ten() {
    let simulation = simulation(600, 200, 0.1);
    let (engine, students) = (replayed(&simulation), simulation.students().rows);
    let names: Vec<_> = students.iter().map(|row| &row.student).collect();
    let forecasts = engine.forecast(&names, &simulation.exam(), Some(simulation.exam_time())).unwrap();
    let scored = || forecasts.iter().zip(&students).map(|(forecast, row)| (forecast, row.score.unwrap()));
    let covered = share(scored().map(|(forecast, score)| (forecast.low..=forecast.high).contains(&score)));
    let mad = scored().map(|(forecast, score)| (score - forecast.expected).abs()).sum::<f64>() / 600.0;
    assert!((0.88..=0.95).contains(&covered) && mad < 3.0, "covered {covered}, MAD {mad}");
}

#[test]
fn an_intervals_ends_are_possible_scores_and_can_be_full_marks() {
    let engine = taught_course();
    practise(&engine, "strong", "a0", &"1".repeat(20));
    practise(&engine, "weak", "a0", &"0".repeat(20));
    for points in [&[1.0; 6][..], &[1.0], &[0.5, 2.0, 2.0, 7.0, 0.0], &[3.0, 1e-6, 1e9]] {
        let exam: Vec<_> = points.iter().zip(0..).map(|(&points, n)| item(&format!("a0-{n}"), points)).collect();
        let score =
            |right: u32| points.iter().zip(0..).map(|(points, n)| points * f64::from(right >> n & 1)).sum::<f64>();
        let is_possible = |end: f64| (0..1 << points.len()).any(|right| (score(right) - end).abs() <= 1e-12 * end);
        let forecasts = engine.forecast(&["strong", "weak", "c1", "new"], &exam, None).unwrap();
        for one in &forecasts {
            assert!(is_possible(one.low) && is_possible(one.high), "{points:?}: {one:?}");
            assert!([one.low, one.expected, one.high].is_sorted(), "{points:?}: {one:?}");
        }
        assert_eq!((forecasts[0].high, forecasts[1].low), (forecasts[0].total, 0.0));
    }
}

#[test]
fn a_long_exam_of_uneven_items_has_a_narrow_interval() {
    let exam: Vec<_> = (0..3_000).map(|n| item(&format!("unseen-{n}"), 1.0 + f64::from(n) / 4096.0)).collect();
    let forecast = taught_course().forecast(&["c1"], &exam, None).unwrap()[0];
    assert!(
        [0.3 * forecast.total, forecast.low, forecast.expected, forecast.high, 0.99 * forecast.total].is_sorted(),
        "{forecast:?}"
    );
}

#[test]
fn points_scale_the_forecast_and_must_be_sound() {
    let engine = taught_course();
    let forecast =
        |points| engine.forecast(&["c1"], &[item("a0-1", points), item("b1-2", points)], None).map(|all| all[0]);
    let (one, three) = (forecast(1.0).unwrap(), forecast(3.0).unwrap());
    assert!((three.expected - 3.0 * one.expected).abs() < 1e-6 && (three.low - 3.0 * one.low).abs() < 1e-4);
    assert!([0.0, three.low, three.expected, three.high, three.total].is_sorted() && three.total == 6.0);
    assert_eq!(forecast(0.0).unwrap().high, 0.0);
    assert!(forecast(-1.0).is_err() && forecast(f64::NAN).is_err() && engine.forecast(&["c1"], &[], None).is_err());
}

#[test]
fn an_unseen_item_is_forecast_from_its_tags() {
    let engine = taught_course();
    practise(&engine, "s", "a0", &"1".repeat(20));
    practise(&engine, "s", "b0", &"0".repeat(20));
    let unseen = |skills: &[&str]| {
        let tags = skills.iter().map(|&skill| Tag { level: "skill".into(), node: skill.into() }).collect();
        engine.forecast(&["s"], &[ExamItem { tags, ..item("unseen", 1.0) }], None).unwrap()[0]
    };
    assert!(unseen(&["a0"]).expected > unseen(&["b0"]).expected + 0.15);
    assert_eq!((unseen(&["a0"]).unknown_items, unseen(&[]).unknown_items), (0, 1));
}

#[test]
fn a_closing_streak_moves_the_next_prediction_more_than_the_forecast() {
    let engine = crate::engine_on(crate::course());
    // In this class, outcomes come in runs.
    for number in 0..200 {
        let runs: String = (0..40).map(|n| if (n + number) / (5 + number % 3) % 2 == 0 { '1' } else { '0' }).collect();
        practise(&engine, &format!("c{number}"), "a0", &runs);
    }
    engine.freeze(true).unwrap();
    let [up, down] = [("up", "000111"), ("down", "111000")].map(|(student, ending)| {
        practise(&engine, student, "a0", &("111000".repeat(4) + ending));
        let next = f64::from(engine.predict(student, &["a0-5"], None).unwrap()[0].p_correct);
        (next, engine.forecast(&[student], &[item("a0-5", 1.0)], None).unwrap()[0].expected)
    });
    assert!(up.0 - down.0 > 0.3 && (up.1 - down.1).abs() < 0.05, "{up:?} against {down:?}");
}
