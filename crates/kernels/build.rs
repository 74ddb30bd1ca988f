//! Compiles the CUDA kernels, for the feature `cuda`.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/cuda/kernels");
    if env::var_os("CARGO_FEATURE_CUDA").is_none() {
        return;
    }
    // Ampere is the first with bf16 products. The driver compiles this for any later GPU.
    let status = Command::new("nvcc")
        .args(["--ptx", "-arch=compute_80", "-std=c++17", "-O3", "src/cuda/kernels/all.cu", "-o"])
        .arg(Path::new(&env::var_os("OUT_DIR").expect("cargo sets this")).join("kernels.ptx"))
        .status();
    assert!(status.expect("the feature `cuda` needs nvcc on the PATH").success(), "nvcc failed");
}
