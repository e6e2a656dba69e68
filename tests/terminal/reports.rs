//! Text reports fit the terminal that they are printed on.

use crate::home::Home;
use crate::pty::Pty;

const LONG: &str =
    "storage::columnar::compression::DictionaryDecoder<unsigned int>::decode_batch(char const*, int)";

fn home() -> Home {
    let home = Home::new();
    let callers = "caller;other;".repeat(30);
    home.write("old", format!("main;{callers}{LONG} 30\nmain 10\n"));
    home.write("new", format!("main;{callers}{LONG} 70\nmain 10\n"));
    home
}

#[test]
fn no_row_wraps_and_the_functions_own_name_stays() {
    let home = home();
    for arguments in [&["top", "new"][..], &["tree", "new"], &["diff", "old", "new"]] {
        let mut pty = Pty::spawn(&mut home.proftui(arguments));
        assert!(pty.wait_for_exit().success());
        let output = String::from_utf8_lossy(&pty.output);
        assert!(output.lines().all(|line| line.chars().count() <= 80), "{output}");
        assert!(output.contains("decode_batch") && output.contains("Names are shortened"), "{output}");
    }
}

#[test]
fn a_pipe_gets_whole_names_even_from_a_terminal() {
    let home = home();
    let mut pty = home.script("\"$PROFTUI\" top new | cat");
    pty.wait_for_exit();
    assert!(pty.has_written(LONG));
}
