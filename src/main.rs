//! The `threatsift` binary.

// Training allocates and frees large buffers at every step, which the system allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // candle has no other switch for its own pool, whose spinning threads would fight ours for the cores.
    #[allow(unsafe_code)]
    // SAFETY: no other thread exists yet.
    unsafe {
        std::env::set_var("CANDLE_NUM_THREADS", "1");
    }
    threatsift::run(std::env::args_os().collect())
}
