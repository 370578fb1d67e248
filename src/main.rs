fn main() -> std::process::ExitCode {
    // SAFETY: no other thread has started.
    unsafe { patchgate_git::configure_process() };
    patchgate::cli::run()
}
