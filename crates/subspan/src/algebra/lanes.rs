//! One number from each of several independent problems, so that scalar code becomes SIMD code.
//!
//! Every operation is inlined, and takes the instruction set of the [`vectorised`] call around it.

use std::ops::{Add, AddAssign, Div, Mul, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};

/// Problems solved at once: two AVX-512 registers, which hides the latency of either.
pub(crate) const LANES: usize = 32;

/// Adding 1.5 · 2²³ leaves the rounded integer in the low bits; a saturating cast would not vectorise.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub [f32; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn zip(mut self, other: Self, operation: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = operation(self.0[lane], other.0[lane]);
        }
        // Keeps the compiler from vectorising the caller's loop instead, with gathers across its steps.
        std::hint::black_box(());
        self
    }

    #[inline(always)]
    pub fn map(self, operation: impl Fn(f32) -> f32) -> Self {
        self.zip(
            self,
            #[inline(always)]
            |value, _| operation(value),
        )
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.map(f32::sqrt)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.map(f32::abs)
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    /// Adds `a · b`, in one instruction where the CPU has one.
    #[inline(always)]
    pub fn add_product(&mut self, a: Self, b: Self) {
        for lane in 0..LANES {
            self.0[lane] = a.0[lane].algebraic_mul(b.0[lane]).algebraic_add(self.0[lane]);
        }
        std::hint::black_box(());
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.0.iter().fold(0, |bits, value| bits | value.to_bits()) == 0
    }

    /// Adds the lanes pairwise, in an order that is the same on every CPU.
    #[inline(always)]
    pub fn sum(mut self) -> f32 {
        for half in [16, 8, 4, 2, 1] {
            for lane in 0..half {
                self.0[lane] += self.0[lane + half];
            }
        }
        self.0[0]
    }

    #[inline(always)]
    pub fn greatest(mut self) -> f32 {
        for half in [16, 8, 4, 2, 1] {
            for lane in 0..half {
                let other = self.0[lane + half];
                self.0[lane] = if other > self.0[lane] { other } else { self.0[lane] };
            }
        }
        self.0[0]
    }

    /// `then` where `self` is positive, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn if_positive(mut self, then: Self, otherwise: Self) -> Self {
        for lane in 0..LANES {
            self.0[lane] = if self.0[lane] > 0.0 { then.0[lane] } else { otherwise.0[lane] };
        }
        self
    }
}

/// Runs `work` with the best instruction set of this CPU. Mark the closure `#[inline(always)]`.
///
/// Given straight to `pulp`, a closure is called through a shim that is compiled for the oldest CPU.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    vectorised_on(pulp::Arch::new(), work)
}

#[inline(always)]
pub(crate) fn vectorised_on<R>(arch: pulp::Arch, work: impl FnOnce() -> R) -> R {
    arch.dispatch(work)
}

/// For kernels that are written for AVX2 alone, and gain little from wider registers.
#[cfg(target_arch = "x86_64")]
pub(crate) fn avx2_of(arch: pulp::Arch) -> Option<pulp::x86::V3> {
    match arch {
        pulp::Arch::V4(simd) => Some(*simd),
        pulp::Arch::V3(simd) => Some(simd),
        _ => None,
    }
}

impl From<f32> for Lanes {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self::splat(value)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),+) => {$(
        impl $name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f32::$method)
            }
        }

        impl $name<f32> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.zip(Self::splat(other), f32::$method)
            }
        }
    )+};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Lanes {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
