//! What authors know: the columns `difficulty`, `guess` and `confidence`, and how `requires` is read.

use grainwise::{Engine, Focus, Options, Response, SkillsTable};

use crate::{
    engine_on, mastery, practise,
    syllabus::{Background, Order, Shape, Syllabus},
    table,
};

fn read(csv: &str) -> grainwise::Result<SkillsTable> {
    Engine::in_memory(&Options::default())?.reader().parse_skills("skills.csv", csv.as_bytes())
}

fn chance(engine: &Engine, item: &str) -> f32 {
    engine.predict("new", &[item], None).unwrap()[0].p_correct
}

/// Ten items on each of `a` and `b`, with these cells in one further column.
fn annotated(column: &str, [a, b]: [&str; 2]) -> SkillsTable {
    table(&["skill", column], (0..10).flat_map(|n| [format!("a-{n},a,{a}"), format!("b-{n},b,{b}")]))
}

fn answers_to_master(engine: &Engine, skill: &str) -> usize {
    let is_mastered = |_: &usize| {
        practise(engine, &format!("on-{skill}"), skill, "1");
        mastery(engine, &format!("on-{skill}"), skill).mastered
    };
    (1..40).find(is_mastered).unwrap()
}

#[test]
fn a_difficulty_is_where_an_item_starts_and_answers_move_it() {
    let engine = engine_on(table(&["skill", "difficulty"], ["easy,a,-1.5", "plain,a,", "hard,a,1.5"]));
    assert_eq!(engine.levels(), ["overall", "skill"]);
    assert!(chance(&engine, "easy") > chance(&engine, "plain") + 0.1);
    assert!(chance(&engine, "plain") > chance(&engine, "hard") + 0.1);
    let contrary = (0..200).flat_map(|n| {
        let mut both = [("easy", false), ("hard", true)];
        both.rotate_left(n % 2);
        both.map(|(item, right)| Response::new(format!("s{n}"), item, right))
    });
    engine.observe_all(&contrary.collect::<Vec<_>>()).unwrap();
    assert!(chance(&engine, "hard") > chance(&engine, "easy") + 0.3);
}

#[test]
fn difficulties_may_be_words_ratings_or_logits() {
    let chances = |[one, two, three]: [&str; 3]| {
        let engine =
            engine_on(read(&format!("item;skill;Difficulty\nq1;a;{one}\nq2;a;{two}\nq3;a;{three}\n")).unwrap());
        ["q1", "q2", "q3"].map(|item| chance(&engine, item))
    };
    let logits = chances(["-1", "0", "1"]);
    for cells in [["Easy", "medium", "HARD"], ["1", "2", "3"], ["0", "50", "100"], ["-1,0", "", "1,0"]] {
        assert_eq!(chances(cells), logits, "{cells:?}");
    }
}

#[test]
fn right_answers_that_could_be_guesses_count_for_less() {
    let engine = engine_on(annotated("guess", ["", "0.5"]));
    assert!(chance(&engine, "b-0") > chance(&engine, "a-0"));
    assert!(answers_to_master(&engine, "b") > answers_to_master(&engine, "a"));
}

#[test]
fn a_guess_that_the_answers_belie_is_learned_away() {
    let engine = engine_on(annotated("guess", ["", "0.5"]));
    engine
        .observe_all(&(0..300).map(|n| Response::new(format!("s{n}"), "b-0", n % 10 == 0)).collect::<Vec<_>>())
        .unwrap();
    let guess = engine.parameters().rows.into_iter().find(|row| row.term == "item_guess" && row.name == "b-0").unwrap();
    assert!(guess.mean < 0.25, "{guess:?}");
}

#[test]
fn with_guess_a_cold_class_is_judged_as_well_on_multiple_choice_as_on_open_questions() {
    let course = Syllabus::new(Shape::Web, 30, 1).with_choices(2);
    let [given, withheld] = [&["requires", "guess"][..], &["requires"]].map(|columns| {
        let class = &mut course.students(0..30, Background::Nothing);
        Order::Next.teach(&course.engine(columns).unwrap(), class).unwrap().false_shares()
    });
    assert!(given[1] < given[0] + 0.02 && given[1] < withheld[1], "{given:?} {withheld:?}");
}

#[test]
fn a_skill_takes_as_many_answers_as_its_confidence_asks_and_is_not_due_at_once() {
    let [lax, usual, strict] = ["0.6", "", "0.995"].map(|confidence| {
        let engine = engine_on(annotated("confidence", [confidence, ""]));
        let answers = answers_to_master(&engine, "a");
        assert!(!mastery(&engine, "on-a", "a").due_for_review);
        answers
    });
    assert!(lax < usual && usual < strict, "{lax} {usual} {strict}");
}

#[test]
fn only_a_prior_that_answers_have_moved_takes_a_rebuild() {
    let engine = engine_on(annotated("guess", ["", ""]));
    practise(&engine, "s1", "a", "11");
    let change = |cells| engine.reconfigure(&Options::with_skills(annotated("guess", cells))).unwrap();
    let (unanswered, answered) = (change(["", "0.25"]), change(["0.25", "0.25"]));
    assert_eq!((unanswered.needs_rebuild, unanswered.annotations.len(), answered.needs_rebuild), (false, 10, true));
    let fresh = engine_on(annotated("guess", ["0.25", "0.25"]));
    practise(&fresh, "s1", "a", "11");
    assert_eq!(engine.parameters(), fresh.parameters());
}

#[test]
fn prerequisites_are_read_however_they_are_listed() {
    for cell in ["a;b c", "\"a, b c\"", "a | b c", "\"['a', 'b c']\"", "\"a\nb c\"", "first"] {
        let csv = format!("item,unit,skill,Prerequisites\nq1,first,a,\nq2,first,b c,none\nq3,second,d,{cell}\n");
        let engine = engine_on(read(&csv).unwrap());
        let advice = engine.advice("new", &crate::within("d"), 9).unwrap();
        assert_eq!(advice.next.iter().map(|step| &*step.skill).collect::<Vec<_>>(), ["a", "b c"], "{cell}");
        assert_eq!(engine.advice("new", &Focus::default(), 9).unwrap().locked, ["d"]);
    }
}

#[test]
fn a_bad_annotation_is_refused_by_name() {
    for (csv, cause) in [
        ("item,skill,requires\nq1,a,c\nq2,b,a\nq3,c,b\n", r#"cycle: "a" requires "c" requires "b" requires "a""#),
        ("item,skill,requires\nq1,a,a\n", r#"cycle: "a" requires "a""#),
        ("item,skill,requires\nq1,a,\nq2,b,a;z\n", r#""b" requires "z", which is no skill"#),
        ("item,skill,guess\nq1,a,0.25\nq2,b,4\n", "skills.csv:3: `guess` is \"4\""),
        ("item,skill,confidence\nq1,a,0.99\nq2,b,1\n", "skills.csv:3: `confidence` is \"1\""),
        ("item,skill,guess\nq1,a,0.25\nq1,b,0.5\n", r#"the rows of item "q1" differ in `guess`"#),
    ] {
        let message = read(csv).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(Engine::in_memory(&Options::with_skills(annotated("requires", ["b", "a"]))).is_err());
}

#[test]
fn a_column_of_such_a_name_is_a_level_if_it_is_asked_for() {
    let levels = vec!["difficulty".into(), "skill".into()];
    let engine =
        Engine::in_memory(&Options { levels, ..Options::with_skills(annotated("difficulty", ["easy", "hard"])) })
            .unwrap();
    assert_eq!((engine.levels().len(), chance(&engine, "a-0")), (3, chance(&engine, "b-0")));
}
