//! Choosing vector instructions at run time.

use std::fmt;
use std::sync::LazyLock;

const OVERRIDE: &str = "THREATSIFT_ISA";

/// An instruction set that this processor has. No other can be constructed, which is what makes the kernels safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(pub(crate) Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2 {
        vnni: bool,
    },
    #[cfg(target_arch = "x86_64")]
    Avx512 {
        bf16: bool,
    },
    #[cfg(target_arch = "aarch64")]
    Neon,
}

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
        let mut kinds = vec![Kind::Portable];
        #[cfg(target_arch = "x86_64")]
        {
            use std::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") {
                kinds.push(Kind::Avx2 { vnni: false });
                if has!("avxvnni") {
                    kinds.push(Kind::Avx2 { vnni: true });
                }
            }
            if has!("avx512f")
                && has!("avx512bw")
                && has!("avx512dq")
                && has!("avx512vl")
                && has!("avx512vnni")
            {
                kinds.push(Kind::Avx512 { bf16: false });
                if has!("avx512bf16") {
                    kinds.push(Kind::Avx512 { bf16: true });
                }
            }
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("dotprod") {
            kinds.push(Kind::Neon);
        }
        kinds.into_iter().rev().map(Self).collect()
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
        return self.0 == Kind::Avx512 { bf16: true };
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// Runs `body` compiled for these instructions. Mark it, and what it calls, `#[inline(always)]`:
    /// only inlined code gets them.
    #[inline(always)]
    pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
        match self.0 {
            Kind::Portable => body(),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `available` detected each feature that the callee enables.
            Kind::Avx2 { .. } => unsafe { with_avx2(body) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as above.
            Kind::Avx512 { bf16: false } => unsafe { with_avx512(body) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as above.
            Kind::Avx512 { bf16: true } => unsafe { with_avx512_bf16(body) },
            #[cfg(target_arch = "aarch64")]
            // SAFETY: `available` detected the feature that the callee enables.
            Kind::Neon => unsafe { with_neon(body) },
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self.0 {
            Kind::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 { vnni: false } => "avx2",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 { vnni: true } => "avx-vnni",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 { bf16: false } => "avx512",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 { bf16: true } => "avx512-bf16",
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => "neon",
        })
    }
}

macro_rules! entry_point {
    ($name:ident, $arch:literal, $features:literal) => {
        #[cfg(target_arch = $arch)]
        #[target_feature(enable = $features)]
        pub(crate) fn $name<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
    };
}

entry_point!(with_avx2, "x86_64", "avx2,fma");
entry_point!(with_avx_vnni, "x86_64", "avx2,fma,avxvnni");
entry_point!(with_avx512, "x86_64", "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni");
entry_point!(with_avx512_bf16, "x86_64", "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni,avx512bf16");
entry_point!(with_neon, "aarch64", "neon,dotprod");
