fn main() -> std::process::ExitCode {
    patchgate::cli::run()
}
