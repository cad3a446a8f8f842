//! Prerequisites, `guess` and placement, on simulated courses and students.
//!
//! `cargo bench --bench prerequisites [-- FIRST_SEED [placement]]`. Every engine starts cold, and each row is a mean over courses.

#[path = "../tests/support/syllabus.rs"]
mod syllabus;

use std::{ops::Range, time::Instant};

use grainwise::Result;
use syllabus::{Background, Order, Shape, Syllabus};

const CLASS: u64 = 30;
const COURSES: u64 = 5;
const TAUGHT_SKILLS: usize = 40;
const PLACED_SKILLS: usize = 100;
const SHAPES: [Shape; 3] = [Shape::Chains, Shape::Tree, Shape::Web];

fn main() -> Result<()> {
    let first = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(100);
    let skipped = if std::env::args().any(|argument| argument == "placement") { 2 } else { 0 };
    [order, guessing, placement][skipped..].iter().try_for_each(|part| part(first..first + COURSES))
}

fn mean<const N: usize>(seeds: &Range<u64>, measure: impl Fn(u64) -> Result<[f64; N]>) -> Result<[f64; N]> {
    let rows = seeds.clone().map(measure).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|column| rows.iter().map(|row| row[column]).sum::<f64>() / rows.len() as f64))
}

/// Problems for each skill, with the share of masteries that are false.
fn order(seeds: Range<u64>) -> Result<()> {
    println!(
        "| Course | Learning without prerequisites | `next` | `next` without `requires` | Shuffled table | Authors' order |"
    );
    for (shape, unprepared) in SHAPES.into_iter().flat_map(|shape| [(shape, 0.2), (shape, 0.5)]) {
        print!("| {shape:?} | {unprepared} |");
        for (order, columns, is_sorted) in [
            (Order::Next, &["requires"][..], false),
            (Order::Next, &[], false),
            (Order::Table, &[], false),
            (Order::Table, &[], true),
        ] {
            let [problems, falsely] = mean(&seeds, |seed| {
                let mut course = Syllabus::new(shape, TAUGHT_SKILLS, seed);
                course.unprepared = unprepared;
                let course = if is_sorted { course.sorted() } else { course };
                let outcome =
                    order.teach(&course.engine(columns)?, &mut course.students(0..CLASS, Background::Nothing))?;
                Ok([f64::from(outcome.problems) / (CLASS as usize * TAUGHT_SKILLS) as f64, outcome.false_shares()[0]])
            })?;
            print!(" {problems:.1} ({:.1}%) |", 100.0 * falsely);
        }
        println!();
    }
    Ok(())
}

fn guessing(seeds: Range<u64>) -> Result<()> {
    println!(
        "\n| Choices | Students know | `guess` | False, on open questions | False, on multiple choice | Problems |"
    );
    for (choices, background) in
        [4, 2].into_iter().flat_map(|choices| [(choices, Background::Nothing), (choices, Background::Wandering)])
    {
        for columns in [&["requires"][..], &["requires", "guess"]] {
            let [open, choice, problems] = mean(&seeds, |seed| {
                let course =
                    Syllabus::new(SHAPES[seed as usize % SHAPES.len()], TAUGHT_SKILLS, seed).with_choices(choices);
                let outcome =
                    Order::Next.teach(&course.engine(columns)?, &mut course.students(0..CLASS, background))?;
                let [open, choice] = outcome.false_shares().map(|share| 100.0 * share);
                Ok([open, choice, f64::from(outcome.problems) / (CLASS as usize * TAUGHT_SKILLS) as f64])
            })?;
            println!(
                "| {choices} | {background:?} | {} | {open:.1}% | {choice:.1}% | {problems:.1} |",
                columns.len() > 1
            );
        }
    }
    Ok(())
}

fn placement(seeds: Range<u64>) -> Result<()> {
    println!(
        "\n| Course | Students know | Table in order | Sorted right | It expected | Items | Once accepted | Of the excused, unknown | ms an item |"
    );
    for shape in SHAPES {
        for (background, is_sorted) in [
            (Background::Beginning, true),
            (Background::Beginning, false),
            (Background::Wandering, false),
            (Background::Gaps, false),
        ] {
            let [right, expected, items, accepted, excused, falsely, seconds] = mean(&seeds, |seed| {
                let course = Syllabus::new(shape, PLACED_SKILLS, seed);
                let course = if is_sorted { course.sorted() } else { course };
                let (engine, mut sums) = (course.engine(&["requires"])?, [0.0; 7]);
                for mut student in course.students(0..CLASS, background) {
                    let began = Instant::now();
                    let placement = student.take_placement(&engine)?;
                    let seconds = began.elapsed().as_secs_f64();
                    let excused = engine.accept_placement(&student.name, None)?;
                    let row = [
                        100.0 * student.agreement(placement.known.iter().map(|known| &known.skill)),
                        100.0 * f64::from(placement.certainty),
                        placement.asked.into(),
                        100.0 * student.agreement(&excused),
                        excused.len() as f64,
                        excused.iter().filter(|skill| !student.knows(skill)).count() as f64,
                        seconds,
                    ];
                    sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value / CLASS as f64);
                }
                Ok(sums)
            })?;
            println!(
                "| {shape:?} | {background:?} | {is_sorted} | {right:.1}% | {expected:.1}% | {items:.1} | {accepted:.1}% | {:.1}% | {:.1} |",
                100.0 * falsely / excused,
                1e3 * seconds / items
            );
        }
    }
    Ok(())
}
