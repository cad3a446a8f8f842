//! Arithmetic that reads the same on one number and on a SIMD vector with a lane for each level.
//!
//! Only operations that IEEE 754 rounds exactly are used, in a fixed order, so every CPU gives the same bits.

use std::ops::{Add, Div, Mul, Sub};

use wide::{f32x4, f32x8, i32x4, u32x4};

use crate::curriculum::MAX_LEVELS;

/// A number, or several side by side.
pub(crate) trait Real:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn all(value: f32) -> Self;
    fn at_least(self, floor: Self) -> Self;
    fn at_most(self, ceiling: Self) -> Self;
    fn root(self) -> Self;

    #[inline(always)]
    fn times(self, factor: f32) -> Self {
        self * Self::all(factor)
    }

    #[inline(always)]
    fn within(self, limit: f32) -> Self {
        self.at_least(Self::all(-limit)).at_most(Self::all(limit))
    }

    /// `e` to this power: within 0.3% from -7 to 7, and 1e-6 from -1 to 1.
    #[inline(always)]
    fn exponential(self) -> Self {
        let x = self.times(1.0 / 16.0);
        let square = x * x;
        let high_terms = Self::all(0.5) + x.times(1.0 / 6.0) + square.times(1.0 / 24.0);
        (0..4).fold(Self::all(1.0) + x + square * high_terms, |power, _| power * power)
    }

    #[inline(always)]
    fn logistic(self) -> Self {
        Self::all(1.0) / (Self::all(1.0) + self.within(LOGIT_LIMIT).times(-1.0).exponential())
    }
}

/// No chance is surer than this many logits, so that no level's likelihood rounds to 0.
pub(crate) const LOGIT_LIMIT: f32 = 7.0;

impl Real for f32 {
    #[inline(always)]
    fn all(value: f32) -> Self {
        value
    }
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        if self > floor { self } else { floor }
    }
    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        if self < ceiling { self } else { ceiling }
    }
    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }
}

/// By depth: 1 in that level's lane, and 0 in the others.
pub(crate) static ONLY_LANE: [[f32; MAX_LEVELS]; MAX_LEVELS] = {
    let (mut rows, mut depth) = ([[0.0; MAX_LEVELS]; MAX_LEVELS], 0);
    while depth < MAX_LEVELS {
        rows[depth][depth] = 1.0;
        depth += 1;
    }
    rows
};

/// A vector whose lane `k` belongs to the level of depth `k`. Four lanes are twice as fast as eight.
pub(crate) trait Lanes: Real {
    const WIDTH: usize;
    fn lanes(&self) -> &[f32];
    /// From the first `WIDTH` values.
    fn load(values: &[f32; MAX_LEVELS]) -> Self;
    fn sum(self) -> f32;
    /// 1 where `self` is under `limit`, and 0 elsewhere.
    fn under(self, limit: f32) -> Self;
    fn any_over(self, limit: f32) -> bool;
    /// From a row of four numbers for each lane, and back.
    fn from_rows(rows: &[f32x4; MAX_LEVELS]) -> [Self; 4];
    fn to_rows(columns: [Self; 4]) -> [f32x4; MAX_LEVELS];

    /// 1 in the lanes before `depth`, and 0 in the others.
    #[inline(always)]
    fn coarser_than(depth: u8) -> Self {
        Self::load(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]).under(depth.into())
    }

    /// In each lane, the sum of the lanes between the first and itself.
    #[inline(always)]
    fn sums_before(self) -> Self {
        let mut sums = [0.0; MAX_LEVELS];
        for lane in 2..Self::WIDTH {
            sums[lane] = sums[lane - 1] + self.lanes()[lane - 1];
        }
        Self::load(&sums)
    }

    #[inline(always)]
    fn store(self, values: &mut [f32; MAX_LEVELS]) {
        values[..Self::WIDTH].copy_from_slice(self.lanes());
    }

    #[inline(always)]
    fn lane(&self, depth: u8) -> f32 {
        self.lanes()[usize::from(depth) % Self::WIDTH]
    }
}

macro_rules! lanes {
    ($vector:ty, $width:literal, $sum:expr) => {
        impl Real for $vector {
            #[inline(always)]
            fn all(value: f32) -> Self {
                Self::splat(value)
            }
            #[inline(always)]
            fn at_least(self, floor: Self) -> Self {
                self.fast_max(floor)
            }
            #[inline(always)]
            fn at_most(self, ceiling: Self) -> Self {
                self.fast_min(ceiling)
            }
            #[inline(always)]
            fn root(self) -> Self {
                self.sqrt()
            }
        }

        impl Lanes for $vector {
            const WIDTH: usize = $width;
            #[inline(always)]
            fn lanes(&self) -> &[f32] {
                self.as_array()
            }
            #[inline(always)]
            fn load(values: &[f32; MAX_LEVELS]) -> Self {
                Self::from_array(values.as_chunks().0[0])
            }
            #[inline(always)]
            fn sum(self) -> f32 {
                $sum(self.to_array())
            }
            #[inline(always)]
            fn under(self, limit: f32) -> Self {
                self.simd_lt(Self::splat(limit)) & Self::ONE
            }
            #[inline(always)]
            fn from_rows(rows: &[f32x4; MAX_LEVELS]) -> [Self; 4] {
                let [low, high]: [[f32x4; 4]; 2] = bytemuck::cast(*rows);
                let (low, high) = (f32x4::transpose(low), f32x4::transpose(high));
                let column = |at: usize| Self::load(&bytemuck::cast([low[at], high[at]]));
                [column(0), column(1), column(2), column(3)]
            }
            #[inline(always)]
            fn to_rows(columns: [Self; 4]) -> [f32x4; MAX_LEVELS] {
                let half = |at: usize, half: usize| {
                    bytemuck::cast_slice(&[columns[at]]).get(half).copied().unwrap_or(f32x4::ZERO)
                };
                let rows = |of: usize| f32x4::transpose([half(0, of), half(1, of), half(2, of), half(3, of)]);
                bytemuck::cast([rows(0), rows(1)])
            }
            #[inline(always)]
            fn any_over(self, limit: f32) -> bool {
                self.simd_gt(Self::splat(limit)).any()
            }
        }
    };
}

lanes!(f32x4, 4, |[a, b, c, d]: [f32; 4]| (a + c) + (b + d));
lanes!(f32x8, 8, |lanes: [f32; 8]| lanes.iter().sum::<f32>());

/// Evaluates `$body` with `$V` as the narrowest vector that holds `$level_count` lanes.
macro_rules! with_lanes {
    ($level_count:expr, $V:ident => $body:expr) => {
        if $level_count <= 4 {
            type $V = wide::f32x4;
            $body
        } else {
            type $V = wide::f32x8;
            $body
        }
    };
}
pub(crate) use with_lanes;

/// Nearly `ln(1 + x)` for `x >= 0`: exact where `1 + x` is a power of two, and straight in between.
#[inline(always)]
pub(crate) fn rough_log1p(x: f32x4) -> f32x4 {
    const MANTISSA_STEPS: f32 = (1 << 23) as f32;
    let steps = (x + f32x4::ONE).to_bits().cast_signed() - i32x4::splat(1.0_f32.to_bits().cast_signed());
    f32x4::from_i32x4(steps).times(std::f32::consts::LN_2 / MANTISSA_STEPS)
}

/// A bit for each place that holds `key`. There are up to 32 places, in fours.
#[inline(always)]
pub(crate) fn places_of(key: u32, keys: &[u32]) -> u32 {
    let matches = |&four: &[u32; 4]| u32x4::from_array(four).simd_eq(u32x4::splat(key)).to_bitmask();
    keys.as_chunks().0.iter().rev().fold(0, |bits, four| bits << 4 | matches(four))
}
