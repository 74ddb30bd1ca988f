//! Choosing vector instructions at run time.

use std::fmt;
use std::sync::LazyLock;

#[cfg(target_arch = "aarch64")]
use crate::simd::arm::Neon;
#[cfg(target_arch = "x86_64")]
use crate::simd::x86::{Avx2, Avx512, AvxVnni, Bf16};
use crate::simd::{Portable, Simd};

const OVERRIDE: &str = "THREATSIFT_ISA";

/// An instruction set that this processor has. No other can be constructed, which is what makes the kernels safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(pub(crate) Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Portable(Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    AvxVnni(AvxVnni),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512, Option<Bf16>),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
}

/// Evaluates an expression with the [`Simd`] of an [`Isa`], which has another type for each.
macro_rules! with_simd {
    ($isa:expr, |$simd:ident| $body:expr) => {
        match $isa.0 {
            $crate::isa::Kind::Portable($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::isa::Kind::Avx2($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::isa::Kind::AvxVnni($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::isa::Kind::Avx512($simd, _) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::isa::Kind::Neon($simd) => $body,
        }
    };
}
pub(crate) use with_simd;

/// `THREATSIFT_ISA` names an instruction set that this processor lacks.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{OVERRIDE} is `{asked}`, but this processor runs only: {available}")]
pub struct UnknownIsa {
    asked: String,
    available: String,
}

impl Isa {
    /// Every instruction set of this processor, fastest first.
    pub fn available() -> Vec<Self> {
        let kinds = [
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().zip(Bf16::detect()).map(|(simd, bf16)| Kind::Avx512(simd, Some(bf16))),
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(|simd| Kind::Avx512(simd, None)),
            #[cfg(target_arch = "x86_64")]
            AvxVnni::detect().map(Kind::AvxVnni),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Kind::Avx2),
            #[cfg(target_arch = "aarch64")]
            Neon::detect().map(Kind::Neon),
            Some(Kind::Portable(Portable)),
        ];
        kinds.into_iter().flatten().map(Self).collect()
    }

    /// The instruction set that `THREATSIFT_ISA` names, or the fastest when it is not set.
    pub fn requested() -> Result<Self, UnknownIsa> {
        let available = Self::available();
        let Ok(asked) = std::env::var(OVERRIDE) else { return Ok(available[0]) };
        let names: Vec<String> = available.iter().map(Self::to_string).collect();
        match names.iter().position(|name| *name == asked) {
            Some(index) => Ok(available[index]),
            None => Err(UnknownIsa { asked, available: names.join(", ") }),
        }
    }

    /// The requested instruction set if this processor has it, else the fastest.
    pub fn current() -> Self {
        static CURRENT: LazyLock<Isa> =
            LazyLock::new(|| Isa::requested().unwrap_or_else(|_| Isa::available()[0]));
        *CURRENT
    }

    /// Whether bf16 products are faster than f32 ones. Elsewhere they are emulated by rounding.
    pub fn has_bf16(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return matches!(self.0, Kind::Avx512(_, Some(_)));
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// Runs `body` compiled for these instructions. Mark it, and what it calls, `#[inline(always)]`:
    /// only inlined code gets them.
    #[inline(always)]
    pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
        with_simd!(self, |simd| simd.run(body))
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self.0 {
            Kind::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Kind::AvxVnni(_) => "avx-vnni",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(_, None) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(_, Some(_)) => "avx512-bf16",
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(_) => "neon",
        })
    }
}
