//! A follower that applies only the change feed, through generated sequences of corrections.

use std::collections::BTreeMap;

use grainwise::{
    ChangeFilter, ChangeKind, Cursor, Engine, Error, Export, MasteryStatus, Options, Override, Response, SkillsRow,
    SkillsTable, Time, Within,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::{Folder, export, exports};

const NODES: [&str; 9] = ["overall", "a", "b", "a0", "a1", "a2", "b0", "b1", "b2"];

/// By student and node: the status, and whether it is an override.
type Statuses = BTreeMap<(String, String), (String, bool)>;

#[derive(Default)]
struct Follower {
    filter: ChangeFilter,
    cursor: Cursor,
    students: BTreeMap<u32, Statuses>,
}

impl Follower {
    /// Returns whom the new changes were about.
    fn catch_up(&mut self, engine: &Engine) -> Vec<String> {
        let page = engine.changes_of(&self.filter, self.cursor, usize::MAX).unwrap();
        for change in &page.changes {
            let held = self.students.entry(change.student_key).or_default();
            match &change.kind {
                ChangeKind::Mastery { node, from, to, overridden, .. } => {
                    let key = (change.student.clone(), node.clone());
                    assert_eq!(
                        held.remove(&key).map_or("unknown".into(), |(status, _)| status),
                        from.as_str(),
                        "{change}"
                    );
                    held.extend((*to != MasteryStatus::Unknown).then(|| (key, (to.to_string(), *overridden))));
                }
                ChangeKind::Merged { .. } => assert!(held.is_empty()),
                ChangeKind::Erased => held.clear(),
                ChangeKind::Switch { .. } => {}
            }
        }
        self.cursor = page.cursor;
        page.changes.into_iter().map(|change| change.student).collect()
    }

    fn statuses(&self) -> Statuses {
        self.students.values().flat_map(Clone::clone).collect()
    }
}

fn statuses(engine: &Engine) -> Statuses {
    let csv = export(engine, Export::Mastery);
    let rows = csv.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>()).filter(|row| row[3] != "unknown");
    rows.map(|row| ((row[0].into(), row[2].into()), (row[3].into(), row[row.len() - 1] == "1"))).collect()
}

fn options() -> Options {
    let rows = |&skill: &&'static str| {
        let nodes = vec![
            skill[..1].to_owned(),
            skill.into(),
            if skill.ends_with('0') { String::new() } else { format!("{}0", &skill[..1]) },
        ];
        (0..6).map(move |n| SkillsRow { item: format!("{skill}-{n}"), nodes: nodes.clone(), scaffold_of: None })
    };
    let levels = ["unit", "skill", "requires"].map(Into::into).into();
    Options::with_skills(SkillsTable { levels, rows: NODES[3..].iter().flat_map(rows).collect() })
}

/// Does one thing at random, and returns the students whom the feed may then speak of.
fn act(engine: &Engine, random: &mut Pcg64, step: i64) -> Result<Vec<String>, Error> {
    let [student, other] = [(); 2].map(|()| format!("s{}", random.random_range(0..6)));
    let present = |name: &String| engine.student(name, None).map_or(name.clone(), |profile| profile.student);
    let (mut concerned, node) = (vec![present(&student)], NODES[random.random_range(0..NODES.len())]);
    match random.random_range(0..40) {
        0 => {
            concerned.push(present(&other));
            engine.merge(&student, &other)?;
        }
        1 => {
            concerned = vec![String::new()];
            if random.random() {
                engine.erase(&[student])?
            } else {
                engine.erase_later(&[student])?
            };
        }
        2..4 => engine.reset(&student, &Within::Node(node.into()))?,
        4..9 => {
            let status = [None, Some(Override::Mastered), Some(Override::Learning)][random.random_range(0..3)];
            engine.set_override(&student, node, status)?
        }
        9 => _ = engine.accept_placement(&student, None)?,
        10 => engine.pin(&student, [None, Some("unit")][random.random_range(0..2)])?,
        11..16 => {
            let past = engine.responses(&student)?;
            let id = past.get(random.random_range(0..=past.len())).and_then(|one| one.id.clone());
            engine.void(&student, &id.unwrap_or_default())?;
        }
        kind => {
            let (hour, skill) =
                (if kind < 22 { random.random_range(0..=step) } else { step }, NODES[random.random_range(3..9)]);
            let chance = [0.1, 0.7, 1.0, 1.0][random.random_range(0..4)];
            let response = |n: i64| {
                let answer = Response::new(&student, format!("{skill}-{}", n % 6), random.random_bool(chance));
                answer.at(Time(1_700_000_000_000 + hour * 3_600_000 + n * 60_000 + step)).with_id(format!("{step}-{n}"))
            };
            engine.observe_all(&(0..1 + step % 12).map(response).collect::<Vec<_>>())?;
        }
    }
    Ok(concerned)
}

#[test]
fn a_follower_of_the_feed_alone_ends_with_the_states_own_statuses() {
    let (seeds, mut compared) = (std::env::var("GRAINWISE_SEEDS").map_or(12, |seeds| seeds.parse().unwrap()), 0);
    for seed in 0..seeds {
        let (folder, mut random) = (Folder::new(), Pcg64::seed_from_u64(seed));
        let mut engine = Engine::open(folder.path("state"), &options()).unwrap();
        engine.set_class("three", &["s0", "s1", "s2"]).unwrap();
        let (mut prompt, mut lagging) = (Follower::default(), Follower::default());
        for step in 0..150 {
            let concerned = act(&engine, &mut random, step).unwrap_or_else(|error| {
                assert!(error.is_bad_input(), "seed {seed}, step {step}: {error}");
                Vec::new()
            });
            let told = prompt.catch_up(&engine);
            assert!(told.iter().all(|student| concerned.contains(student)), "seed {seed}, step {step}: {told:?}");
            assert_eq!(prompt.statuses(), statuses(&engine), "seed {seed}, step {step}");
            compared += prompt.statuses().len();
            if random.random_bool(0.04) {
                lagging.catch_up(&engine);
                drop(engine);
                engine = Engine::open(folder.path("state"), &Options::default()).unwrap();
            }
        }
        let of_class = ChangeFilter { class: Some("three".into()), ..Default::default() };
        let (mut new, mut teacher) = (Follower::default(), Follower { filter: of_class, ..Default::default() });
        [&mut lagging, &mut new, &mut teacher].into_iter().for_each(|follower| drop(follower.catch_up(&engine)));
        let (mut own, members) = (statuses(&engine), engine.class_named("three").unwrap().students);
        assert!(lagging.statuses() == own && new.statuses() == own, "seed {seed}");
        own.retain(|(student, _), _| members.contains(student));
        assert_eq!(teacher.statuses(), own, "seed {seed}");

        let overrides =
            |all: Statuses| all.into_iter().filter(|(_, (_, overridden))| *overridden).collect::<Statuses>();
        let (before, counts) = (overrides(statuses(&engine)), (engine.status().responses, engine.students()));
        engine.rebuild(&Options::default()).unwrap();
        let (mut rebuilt, once) = (Follower::default(), exports(&engine));
        rebuilt.catch_up(&engine);
        assert_eq!(rebuilt.statuses(), statuses(&engine), "seed {seed}");
        assert_eq!(
            (overrides(statuses(&engine)), (engine.status().responses, engine.students())),
            (before, counts),
            "seed {seed}"
        );
        engine.rebuild(&Options::default()).unwrap();
        assert!(exports(&engine) == once, "seed {seed}");
    }
    assert!(compared > 1000 * seeds as usize);
}

#[test]
fn a_filtered_page_holds_one_student_and_its_cursor_passes_the_others() {
    let (options, responses) = crate::support::simulated(6, 200);
    let (engine, student) = (crate::clean(&options, &responses), responses[0].student.clone());
    let mut own = engine.changes(Cursor::default(), usize::MAX).unwrap().changes;
    own.retain(|change| change.student == student);
    let (filter, mut cursor, mut paged) =
        (ChangeFilter { student: Some(student), class: None }, Cursor::default(), Vec::new());
    while cursor != engine.cursor() {
        let page = engine.changes_of(&filter, cursor, 3).unwrap();
        paged.extend(page.changes);
        cursor = page.cursor;
    }
    assert!(paged == own && own.len() > 6);
}
