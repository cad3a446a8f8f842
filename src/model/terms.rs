//! The terms of the logit that are learned from everybody: each one's slot, exported name and prior.
//!
//! A group's terms are worked on side by side in one SIMD vector. The same struct holds the group's weights, the
//! features that they multiply, or its rows of the table below.

use wide::f32x4;

/// A weight that is learned.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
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

/// Up to four numbers that fill a vector from its first slot.
pub(super) trait Group: Copy + Default {
    fn vector(self) -> f32x4;
    fn of(vector: f32x4) -> Self;
}

macro_rules! group {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
        pub(super) struct $name<T = f32> {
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

        impl Group for $name {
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

pub(super) const ITEM: ItemTerms<Term> = ItemTerms {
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

pub(super) const ITEM_CONTEXT: ItemContext<Term> = ItemContext {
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

pub(super) const ROOT_AMOUNTS: Amounts<Term> = Amounts {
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
pub(super) const EVERY_SKILL: (Amounts<Term>, Flags<Term>) = (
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
pub(super) const EACH_SKILL: (Amounts<Term>, Flags<Term>) = (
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
pub(super) const TRAITS: Traits = Traits { repeat: 0.1, new_skill: 0.03, easiness: 0.03 };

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

pub(super) const TYPICAL: Typical<Term> = Typical {
    easiness: running("typical_item"),
    context: running("typical_context"),
    finer: running("typical_finer"),
    spacing: running("typical_spacing"),
};

vector_group! {
    /// What an earlier answer to the same item adds. Each kind of repeat has its own weight.
    Repeat { effect }
}

pub(super) const REPEAT: Repeat<Term> = Repeat { effect: term("repeat", 0.1) };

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
pub(super) struct Gain {
    pub term: Term,
    pub start: f32,
    pub least: f32,
    /// The coarser lanes have no such effect.
    pub first_lane: usize,
}

/// No gain turns a student's effects against them.
pub(super) const LEAST_GAIN: f32 = 0.1;

/// A lane can do without what the coarser ones have found, but not without the other effects.
pub(super) const GAINS: Gains<Gain> = Gains {
    ability: Gain { term: term("ability_gain", 0.1), start: 1.0, least: LEAST_GAIN, first_lane: 0 },
    form: Gain { term: term("form_gain", 0.1), start: 1.0, least: LEAST_GAIN, first_lane: 0 },
    lasting: Gain { term: term("lasting_gain", 0.04), start: 1.0, least: LEAST_GAIN, first_lane: 1 },
    passing: Gain { term: term("passing_gain", 0.1), start: 1.0, least: LEAST_GAIN, first_lane: 1 },
    coarser: Gain { term: term("coarser_gain", 0.04), start: 0.0, least: 0.0, first_lane: 2 },
};

/// In each lane, for each pattern of the latest outcomes.
pub(super) const ROOT_HISTORY: Term = term("root_history", 0.025);
pub(super) const SKILL_HISTORY: Term = term("skill_history", 0.05);
/// A node's trend.
pub(super) const TREND: [Term; 2] = [term("intercept", 0.2), term("months", 0.001)];
/// Corrections to the logit of a node's `p`.
pub(super) const CALIBRATION: [Term; 2] = [term("mastery_intercept", 0.01), term("mastery_slope", 0.01)];
/// A running mean of what practice, spacing and context added when an item was answered.
pub(super) const ITEM_CONDITIONS: Term = running("typical_conditions");
