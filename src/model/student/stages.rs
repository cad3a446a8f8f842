//! What a student's record keeps for the stages: their beliefs, and their open runs of answers.

use wide::{f32x4, i16x8, i32x4, i32x8};

use crate::{curriculum::MAX_LEVELS, model::math::Real, types::NodeId};

/// A belief over the stages as a student's record keeps it. All zeros is a node that they have not met.
#[derive(Clone, Copy, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct StoredStages([i16; 4]);

impl StoredStages {
    pub const UNMET: Self = Self([0; 4]);
    const STEPS: f32 = i16::MAX as f32;

    /// No stage is ever ruled out, so that enough answers can always bring it back.
    #[inline(always)]
    pub fn of(belief: f32x4) -> Self {
        let steps = (belief.times(Self::STEPS - 1.0) + f32x4::ONE).fast_trunc_int();
        let [packed, _] = bytemuck::cast(i16x8::from_i32x8_saturate(bytemuck::cast([steps, steps])));
        Self(packed)
    }

    #[inline(always)]
    pub fn get(self) -> Option<f32x4> {
        let [steps, _]: [i32x4; 2] = bytemuck::cast(i32x8::from_i16x8(bytemuck::cast([self.0, [0; 4]])));
        (self.0[0] != 0).then(|| f32x4::from_i32x4(steps).times(1.0 / Self::STEPS))
    }
}

pub(crate) const LONGEST_RUN: usize = 16;

/// A student's open runs. Where more skills are interleaved, the others go unfollowed, which biases nothing because it
/// does not depend on their outcomes.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Runs(pub [Run; 2]);

#[derive(Clone, Copy, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Run {
    pub skill: NodeId,
    /// 0 for a free place.
    pub length: u8,
    /// The low bits of the student's count of responses at the latest.
    pub position: u16,
    /// A bit for each answer, the first lowest.
    pub outcomes: u16,
    pub eases: [i8; LONGEST_RUN],
    pub guesses: [u8; LONGEST_RUN],
    /// The belief at its beginning is this, from the lanes that had met their nodes, plus the others' starts by these
    /// weights.
    pub carried: [f32; 4],
    pub new_lanes: [f32; MAX_LEVELS],
}
