//! The terms that are learned from everybody: each one's slot, exported name and prior.
//!
//! A group's terms are worked on side by side in one SIMD vector. The same struct holds the group's weights, the
//! features that they multiply, or its rows of the table below.

use wide::f32x4;

use crate::model::math::TermGroup;

/// A weight that is learned.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    /// In exported parameters.
    pub name: &'static str,
    /// The prior variance under the default preset, in squared logits; 0 leaves the term out.
    pub prior: f32,
}

const fn term(name: &'static str, prior: f32) -> Term {
    Term { name, prior }
}

/// A running mean has its rate in place of a variance.
const fn running(name: &'static str) -> Term {
    term(name, 0.5)
}

macro_rules! group {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
        pub(crate) struct $name<T = f32> {
            $($(#[$field_doc])* pub $field: T),+
        }

        #[allow(dead_code, reason = "each group needs only some of these")]
        impl<T> $name<T> {
            #[inline(always)]
            pub fn map<U>(&self, mut each: impl FnMut(&T) -> U) -> $name<U> {
                $name { $($field: each(&self.$field)),+ }
            }

            #[inline(always)]
            pub fn slots(self) -> [T; [$(stringify!($field)),+].len()] {
                [$(self.$field),+]
            }

            #[inline(always)]
            pub fn slots_mut(&mut self) -> [&mut T; [$(stringify!($field)),+].len()] {
                [$(&mut self.$field),+]
            }
        }
    };
}

macro_rules! vector_group {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident),+ $(,)? }) => {
        group! { $(#[$doc])* $name { $($(#[$field_doc])* $field),+ } }

        impl TermGroup for $name {
            #[inline(always)]
            fn vector(self) -> f32x4 {
                let (slots, mut padded) = (self.slots(), [0.0; 4]);
                padded[..slots.len()].copy_from_slice(&slots);
                f32x4::from_array(padded)
            }

            #[inline(always)]
            fn of(vector: f32x4) -> Self {
                let [$($field),+, ..] = vector.to_array();
                Self { $($field),+ }
            }
        }
    };
}

vector_group! {
    /// How easy an item is, and how that depends on the student's record.
    ItemTerms {
        easiness,
        /// The outcome of the response before.
        previous,
        /// The last outcome on the item's skills.
        last,
        /// The amount of practice on them.
        practice,
    }
}

pub(crate) const ITEM: ItemTerms<Term> = ItemTerms {
    easiness: term("item", 0.8),
    previous: term("item_previous", 0.03),
    last: term("item_last", 0.045),
    practice: term("item_practice", 0.01),
};

vector_group! {
    /// How an item depends on what came just before it.
    ItemContext {
        repeat,
        new_skill,
        /// How much more than other items it tells students apart.
        gain,
    }
}

pub(crate) const ITEM_CONTEXT: ItemContext<Term> = ItemContext {
    repeat: term("item_repeat", 0.1),
    new_skill: term("item_new_skill", 0.08),
    gain: term("item_gain", 0.075),
};

vector_group! {
    /// The logarithms of a student's practice on a node, and of what has passed since their last response to it.
    Amounts {
        practice,
        /// Other responses.
        distance,
        hours,
        /// Up to an hour.
        minutes,
    }
}

pub(crate) const ROOT_AMOUNTS: Amounts<Term> = Amounts {
    practice: term("root_practice", 0.06),
    distance: term("root_distance", 0.0),
    hours: term("root_hours", 0.01),
    minutes: term("root_minutes", 0.02),
};

vector_group! {
    /// The rest of a student's record on a skill.
    Flags {
        /// This is their first response to it.
        first,
        /// The last outcome.
        last,
        /// Always 1.
        tagged,
        /// How much more than other skills it tells students apart.
        gain,
    }
}

/// What acts alike on every skill.
pub(crate) const EVERY_SKILL: (Amounts<Term>, Flags<Term>) = (
    Amounts {
        practice: term("skill_practice", 0.06),
        distance: term("skill_distance", 0.02),
        hours: term("skill_hours", 0.01),
        minutes: term("skill_minutes", 0.02),
    },
    Flags {
        first: term("skill_first", 0.5),
        last: term("skill_last", 0.0),
        tagged: term("skill_tagged", 0.05),
        gain: term("skill_gain", 0.0),
    },
);

/// How one skill departs from that.
pub(crate) const EACH_SKILL: (Amounts<Term>, Flags<Term>) = (
    Amounts {
        practice: term("practice", 0.008),
        distance: term("distance", 0.002),
        hours: term("hours", 0.002),
        minutes: term("minutes", 0.0),
    },
    Flags {
        first: term("first", 0.06),
        last: term("last", 0.01),
        tagged: term("tagged", 0.0),
        gain: term("gain", 0.02),
    },
);

vector_group! {
    /// How much more than for other students these matter for one.
    Traits { repeat, new_skill, easiness }
}

/// Prior variances. They are a student's own, and so are never exported.
pub(crate) const TRAITS: Traits = Traits { repeat: 0.1, new_skill: 0.03, easiness: 0.03 };

vector_group! {
    /// What makes an item of a node typical. These are running means, and no weights.
    Typical {
        easiness,
        context,
        /// The finer nodes' part of the logit.
        finer,
        spacing,
    }
}

pub(crate) const TYPICAL: Typical<Term> = Typical {
    easiness: running("typical_item"),
    context: running("typical_context"),
    finer: running("typical_finer"),
    spacing: running("typical_spacing"),
};

vector_group! {
    /// What an earlier answer to the same item adds. Each kind of repeat has its own weight.
    Repeat { effect }
}

pub(crate) const REPEAT: Repeat<Term> = Repeat { effect: term("repeat", 0.1) };

/// For an item after one other, and a set of skills after one other: how easy it then is, and how much more the last
/// two outcomes matter.
pub(crate) const AFTER_ITEM: [Term; 2] = [term("after_item", 0.25), term("after_item_outcomes", 0.03)];
pub(crate) const AFTER_SKILLS: [Term; 2] = [term("after_skills", 0.1), term("after_skills_outcomes", 0.015)];

vector_group! {
    /// What the order of practice means on the log at hand.
    Sequence {
        /// How much more than in full each kind of transition counts.
        item_gain,
        skills_gain,
        /// How slowly the student has lately been answering.
        pace,
    }
}

pub(crate) const SEQUENCE: Sequence<Term> = Sequence {
    item_gain: term("after_item_gain", 0.01),
    skills_gain: term("after_skills_gain", 0.01),
    pace: term("pace", 0.05),
};

group! {
    /// How much each lane makes of each kind of a student's effects.
    Gains {
        ability,
        form,
        /// On the lane's own level.
        lasting,
        passing,
        /// What the coarser lanes have found.
        coarser,
    }
}

/// A lane's gain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gain {
    pub term: Term,
    pub start: f32,
    pub least: f32,
    /// The coarser lanes have no such effect.
    pub first_lane: usize,
}

/// No gain turns a student's effects against them.
pub(crate) const LEAST_GAIN: f32 = 0.1;

/// A lane can do without what the coarser ones have found, but not without the other effects.
pub(crate) const GAINS: Gains<Gain> = Gains {
    ability: Gain { term: term("ability_gain", 0.1), start: 1.0, least: LEAST_GAIN, first_lane: 0 },
    form: Gain { term: term("form_gain", 0.1), start: 1.0, least: LEAST_GAIN, first_lane: 0 },
    lasting: Gain { term: term("lasting_gain", 0.04), start: 1.0, least: LEAST_GAIN, first_lane: 1 },
    passing: Gain { term: term("passing_gain", 0.1), start: 1.0, least: LEAST_GAIN, first_lane: 1 },
    coarser: Gain { term: term("coarser_gain", 0.04), start: 0.0, least: 0.0, first_lane: 2 },
};

/// In each lane, for each pattern of the latest outcomes.
pub(crate) const ROOT_HISTORY: Term = term("root_history", 0.025);
pub(crate) const SKILL_HISTORY: Term = term("skill_history", 0.05);
/// A node's trend.
pub(crate) const TREND: [Term; 2] = [term("intercept", 0.2), term("months", 0.001)];
/// Corrections to the logit of a node's `p`.
pub(crate) const CALIBRATION: [Term; 2] = [term("mastery_intercept", 0.01), term("mastery_slope", 0.01)];
/// A running mean of what practice, spacing and context added when an item was answered.
pub(crate) const ITEM_CONDITIONS: Term = running("typical_conditions");

// The stages of knowledge. These are learned under every preset.

vector_group! {
    /// How far a student has come on a node.
    Stages { unaware, beginning, near, known }
}

/// Of starting at each stage, and of moving up and down from it at a response.
pub(crate) const STARTS: Stages<Term> = Stages {
    unaware: term("start_unaware", 0.035),
    beginning: term("start_beginning", 0.035),
    near: term("start_near", 0.035),
    known: term("start_known", 0.035),
};
pub(crate) const UPS: Stages<Term> = Stages {
    unaware: term("up_unaware", 0.23),
    beginning: term("up_beginning", 0.23),
    near: term("up_near", 0.23),
    known: term("up_known", 0.0),
};
pub(crate) const DOWNS: Stages<Term> = Stages {
    unaware: term("down_unaware", 0.0),
    beginning: term("down_beginning", 0.5),
    near: term("down_near", 0.5),
    known: term("down_known", 0.5),
};

vector_group! {
    /// How a skill is learned and shown.
    Shape {
        /// Added to the logit of a right answer at the first stages.
        guess,
        /// The same at the last ones: under 0 where those who know the skill often fail.
        slip,
        /// How far along students tend to start.
        start,
        /// How readily they move up.
        rate,
    }
}

vector_group! {
    /// The logarithm of the hazard of a lapse, summed over a gap.
    Forgetting {
        /// Over a month.
        lapse,
        /// The logarithms of the gap, and of the longest that the student has survived.
        gap,
        survived,
    }
}

pub(crate) const EVERY_SKILL_KNOWLEDGE: (Shape<Term>, Forgetting<Term>) = (
    Shape {
        guess: term("skill_guess", 0.1),
        slip: term("skill_slip", 0.04),
        start: term("skill_start", 0.3),
        rate: term("skill_rate", 0.3),
    },
    Forgetting {
        lapse: term("skill_lapse", 2.0),
        gap: term("skill_lapse_gap", 0.3),
        survived: term("skill_lapse_survived", 0.05),
    },
);
pub(crate) const EACH_SKILL_KNOWLEDGE: (Shape<Term>, Forgetting<Term>) = (
    Shape {
        guess: term("guess", 0.47),
        slip: term("slip", 0.15),
        start: term("start", 0.14),
        rate: term("rate", 0.025),
    },
    Forgetting { lapse: term("lapse", 0.2), gap: term("lapse_gap", 0.0), survived: term("lapse_survived", 0.0) },
);

/// What an item adds to every stage's logit.
pub(crate) const ITEM_EASE: Term = term("item_ease", 0.22);
/// The chance that a blind answer is right. It is learned only where the skills table gives one.
pub(crate) const ITEM_GUESS: Term = term("item_guess", 0.004);

/// A student's own prior variances: how far along they start, in each lane, and how readily they forget.
pub(crate) const HEAD_START: f32 = 5.0;
pub(crate) const FORGETFULNESS: f32 = 0.5;

// What these hold in place of a variance is said where they are kept.

pub(crate) const CENTRE: Term = term("typical_ease", 0.2);
pub(crate) const LEVEL_SHARE: Term = term("level_share", 1.0);
pub(crate) const STAGES_LEAD: Term = term("stages_lead", 1.0);
pub(crate) const BLEND_LEAD: Term = term("blend_lead", 1.0);
pub(crate) const BARS: [Term; 2] = [term("mastery_bar", 0.3), term("excusal_bar", 0.3)];
