//! The proftui program.

fn main() -> std::process::ExitCode {
    proftui::main()
}
