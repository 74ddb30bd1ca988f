//! What every instruction set needs to make its intrinsics safe to call.

use super::Vector;

/// Defines a proof of the listed features, with `detect` to get one and `enter` to run code compiled for them.
macro_rules! proof_of_features {
    ($name:ident, $is_detected:ident, $($feature:tt),+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) struct $name(());

        impl $name {
            pub fn detect() -> Option<Self> {
                ($(std::arch::$is_detected!($feature))&&+).then_some(Self(()))
            }

            #[inline(always)]
            pub fn enter<R>(self, body: impl FnOnce() -> R) -> R {
                $(#[target_feature(enable = $feature)])+
                fn with_features<R>(body: impl FnOnce() -> R) -> R {
                    body()
                }
                // SAFETY: `detect` found each of these features.
                unsafe { with_features(body) }
            }
        }
    };
}

/// Defines methods that apply an instruction to each of the `$count` registers that make up a vector.
macro_rules! by_register {
    ($count:literal; $($visibility:vis fn $name:ident($($operand:ident),+) = $instruction:expr;)+) => {$(
        #[inline(always)]
        $visibility fn $name(self, $($operand: Vector),+) -> Vector {
            let mut result = Vector::ZERO;
            for index in 0..$count {
                // SAFETY: `self` proves that the processor has the instruction. Its operands and its result are
                // registers, for which any bits are valid.
                unsafe {
                    let register = $instruction($(super::registers::register::<$count, _>(&$operand, index)),+);
                    super::registers::set_register::<$count, _>(&mut result, index, register);
                }
            }
            result
        }
    )+};
}

pub(super) use {by_register, proof_of_features};

/// # Safety
/// Any bits must be a valid `R`, and `index` under `COUNT`.
#[inline(always)]
pub(super) unsafe fn register<const COUNT: usize, R>(vector: &Vector, index: usize) -> R {
    const { assert!(COUNT * size_of::<R>() == size_of::<Vector>()) };
    // SAFETY: the register lies within the vector, which is aligned to its whole size.
    unsafe { std::ptr::from_ref(vector).cast::<R>().add(index).read() }
}

/// # Safety
/// `R` must have no padding, and `index` be under `COUNT`.
#[inline(always)]
pub(super) unsafe fn set_register<const COUNT: usize, R>(vector: &mut Vector, index: usize, register: R) {
    const { assert!(COUNT * size_of::<R>() == size_of::<Vector>()) };
    // SAFETY: as above.
    unsafe { std::ptr::from_mut(vector).cast::<R>().add(index).write(register) }
}
