//! Fused operations for BERT encoders, on CPUs and NVIDIA GPUs: the only crate with `unsafe`.
//!
//! ```
//! use kernels::{Batch, Encoder, Isa, Precision, Shape};
//!
//! let shape = Shape { vocabulary: 10, positions: 8, hidden: 16, heads: 2, intermediate: 32, layers: 2, epsilon: 1e-12 };
//! let parameters = vec![0.01; shape.parameter_count()];
//! let encoder = Encoder::for_scoring(shape, parameters, Precision::Int8, Isa::current());
//!
//! let mut batch = Batch::default();
//! batch.push(&[2, 7, 3], []);
//! batch.push(&[2, 5, 6, 3], [1, 2]);
//! let states = encoder.encode(&batch);
//! assert_eq!(states.cls.len(), 2 * shape.layers * shape.hidden);
//! assert_eq!(states.tokens.len(), 2 * shape.hidden);
//! ```

#![allow(unsafe_code)]

mod adamw;
#[cfg(feature = "cuda")]
pub mod cuda;
mod decoder;
mod dropout;
mod encoder;
mod isa;
mod lstm;
mod norm;
mod prefetch;
mod product;
mod rounding;
mod simd;
mod vector;

pub use adamw::{AdamW, Moments, squared_norm};
pub use decoder::{Decoder, Distributions, Loss};
pub use dropout::{Dropout, Site};
pub use encoder::{Batch, Encoder, NamedTensor, Pass, Shape, States, Tape};
pub use isa::{Isa, UnknownIsa};
pub use lstm::{Lstm, LstmGradients};
pub use prefetch::prefetch;
pub use product::{Matrix, Precision, matmul};
pub use rounding::{dithered, quantise};
pub use vector::{add_scaled, apply_tanh, dot};
