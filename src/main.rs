fn main() -> std::process::ExitCode {
    agentera::run()
}
