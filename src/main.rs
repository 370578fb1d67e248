fn main() -> std::process::ExitCode {
    if let Some(status) = patchgate_collect::run_as_shim() {
        return status;
    }
    // SAFETY: no other thread has started.
    unsafe { patchgate_git::configure_process() };
    patchgate::cli::run()
}
