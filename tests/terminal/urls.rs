//! Profiles from a server: once, and again and again.

use std::process::Output;

use serde_json::Value;

use crate::home::{Home, PROFTUI, SMALL};
use crate::pty::Pty;
use crate::server::{Server, heap, ok, response};

const SECRET: &str = "hunter2";

fn report(home: &Home, arguments: &[&str], environment: &[(&str, &str)]) -> Output {
    home.setsid(&[&["--wait", PROFTUI], arguments].concat()).envs(environment.to_vec()).output().unwrap()
}

#[track_caller]
fn total(output: Output) -> Value {
    assert!(output.status.success(), "{}", output.stderr.escape_ascii());
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["total"].clone()
}

#[track_caller]
fn complaint(output: Output) -> String {
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_url_stands_wherever_a_file_does_unless_a_file_has_its_name() {
    let (home, server) = (Home::new(), Server::start(|_, _| ok("main;emit 7\n")));
    let url = server.url("/cpu.txt");
    assert_eq!(total(report(&home, &["top", "--json", &url], &[])), 7);
    assert_eq!(total(report(&home, &["top", "--json", "--merge", &url, "small.folded"], &[])), 107);
    home.open(&["small.folded", "--base", &url]).wait_for("+93").quit();

    home.write(&server.address, SMALL);
    assert_eq!(total(report(&home, &["top", "--json", &server.address], &[])), 100);
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn an_error_has_the_status_and_the_servers_words_but_no_secret() {
    let home = Home::new();
    let server = Server::start(|head, _| response("500 Oops", format!("already in use\x1b[2J\n{head}")));
    let url = format!("http://ann:{SECRET}@{}/cpu?token={SECRET}", server.address);
    let said = complaint(report(&home, &["top", &url, "--header", &format!("X-Key: {SECRET}")], &[]));
    assert!(said.contains("500") && said.contains(r"already in use\x1b[2J"), "{said}");
    // The second is the login in base64.
    assert!(!said.contains(SECRET) && !said.contains("YW5uOmh1bnRlcjI="), "{said}");
}

#[test]
fn secrets_go_to_the_server_that_was_named_and_nowhere_else() {
    let home = Home::new();
    let other = Server::start(|_, _| ok(SMALL));
    let moved = format!("302 Found\r\nLocation: {}", other.url("/small"));
    let named = Server::start(move |_, _| response(&moved, ""));
    home.write("headers", format!("X-Key: {SECRET}\n"));
    let url = format!("http://ann:{SECRET}@{}/cpu?token={SECRET}", named.address);

    let mut pty = home.open(&[&url, "--header", "@headers"]);
    pty.press("Y").wait_for("token=***").press("I").wait_for("Format").press("q").wait_for("emit").quit();
    let exported = report(&home, &["export", "--to", "speedscope", &url], &[]);
    assert!(exported.status.success() && !exported.stdout.escape_ascii().to_string().contains(SECRET));
    assert!(!pty.has_written(SECRET) && !home.path(".local/state/proftui/state.json").exists());

    let (sent, passed_on) = (&named.requests()[0], other.requests().concat().to_lowercase());
    assert!(sent.contains("Basic YW5uOmh1bnRlcjI=") && sent.matches(SECRET).count() == 2, "{sent}");
    assert!(!passed_on.contains(SECRET) && !passed_on.contains("authorization"), "{passed_on}");
}

#[test]
fn the_profiles_of_a_server_that_a_redirect_led_to_are_not_offered_with_credentials() {
    let home = Home::new();
    let other = Server::start(|_, _| ok("<a href='heap?debug=1'>heap</a>"));
    let moved = format!("302 Found\r\nLocation: {}", other.url("/debug/pprof/"));
    let named = Server::start(move |_, _| response(&moved, ""));
    assert!(complaint(report(&home, &["top", &named.address], &[])).contains("lists profiles"));
    let said =
        complaint(report(&home, &["top", &named.address, "--header", &format!("X-Key: {SECRET}")], &[]));
    assert!(said.contains("another server") && said.contains(&other.address), "{said}");
}

#[test]
fn endless_redirects_and_huge_answers_are_refused() {
    let home = Home::new();
    let circle = Server::start(|_, _| response("302 Found\r\nLocation: /again", ""));
    assert!(complaint(report(&home, &["top", &circle.url("/a")], &[])).contains("more than 5 times"));
    assert_eq!(circle.requests().len(), 6);
    let huge = Server::start(|_, _| b"HTTP/1.1 200 OK\r\nContent-Length: 9999999999\r\n\r\n".into());
    assert!(complaint(report(&home, &["top", &huge.url("/a")], &[])).contains("download is larger than 1"));
}

#[test]
fn an_answer_that_breaks_off_is_not_taken_for_whole() {
    let server = Server::start(|_, _| ok(SMALL).strip_suffix(b"main 10\n").unwrap().into());
    let output = report(&Home::new(), &["top", "--strict", &server.url("/a")], &[]);
    assert!(complaint(output).contains("disconnected"));
}

#[test]
fn https_needs_a_certificate_that_the_system_trusts() {
    let home = Home::new();
    let [(server, own), (_, strangers)] = [(); 2].map(|()| Server::start_with_tls(|_, _| ok(SMALL)));
    let url = format!("https://{}/a", server.address);
    let trusting = |certificate| {
        home.write("roots.pem", certificate);
        report(&home, &["top", "--json", &url], &[("SSL_CERT_FILE", "roots.pem")])
    };
    assert!(complaint(trusting(strangers)).contains("certificate"));
    assert_eq!(total(trusting(own)), 100);
}

#[test]
fn a_proxy_is_used_for_its_scheme_and_not_for_the_exempt() {
    let home = Home::new();
    let (proxy, server) = (Server::start(|_, _| ok("main 1\n")), Server::start(|_, _| ok(SMALL)));
    let through = |environment: &[(&str, &str)]| {
        total(report(&home, &["top", "--json", &server.url("/a")], environment))
    };
    assert_eq!(through(&[("http_proxy", &proxy.url(""))]), 1);
    assert!(proxy.requests()[0].contains(&server.address));
    assert_eq!(through(&[("https_proxy", &proxy.url(""))]), 100);
    assert_eq!(through(&[("http_proxy", &proxy.url("")), ("no_proxy", "127.0.0.1")]), 100);
}

#[test]
fn a_long_request_counts_down_and_is_cancelled() {
    let server = Server::start(|_, _| {
        loop {
            std::thread::park();
        }
    });
    let home = Home::new();
    let mut pty = Pty::spawn(&mut home.proftui(&[&server.url("/debug/pprof/profile")]));
    pty.wait_for("s to go");
    let first = pty.text();
    pty.wait_until("another second", |pty| pty.text() != first && pty.text().contains("s to go"));
    pty.press("\x1b").wait_for("cancelled").press("q").wait_for_exit();
    pty.assert_sane();
}

#[test]
fn a_port_offers_gos_profiles_and_a_followed_heap_shows_its_leak() {
    let server = Server::start(|head, number| match head.starts_with("GET /debug/pprof/ ") {
        true => ok("<a href='cmdline?debug=1'>cmdline</a> <a href='heap?debug=1'>heap</a>"),
        false => ok(heap(&[("catalogue", 900 << 20), ("session", (number.min(3) as u64) << 20)])),
    });
    let home = Home::new();
    assert!(
        complaint(report(&home, &["top", &server.address], &[])).contains(&server.url("/debug/pprof/heap"))
    );
    let mut pty = Pty::spawn(&mut home.proftui(&[&server.address]));
    pty.wait_for("heap, followed");
    assert!(!pty.text().contains("cmdline"));
    // Snapshots are levels, and do not add up.
    pty.press("followed\r").wait_for("902 MiB").wait_for("903 MiB").press("D").wait_for("+1.00 MiB");
    pty.wait_for_cursor("session").quit();
}

#[test]
fn goroutines_as_text_are_snapshots_too() {
    let server = Server::start(|_, number| {
        let count = 100 + 7 * number.min(1);
        ok(format!("goroutine profile: total {count}\n{count} @ 0x1\n#\t0x1\tmain.leak+0x1\ta.go:1\n"))
    });
    let home = Home::new();
    let mut pty = home.open(&["--follow", &server.url("/debug/pprof/goroutine?debug=1")]);
    pty.wait_for("107").press("D").wait_for("+7").quit();
}

#[test]
fn polls_of_the_cpu_add_up_and_a_failure_keeps_what_has_come() {
    let server = Server::start(|_, number| match number {
        0 | 1 => ok("main;emit 111\n"),
        2 => response("503 Busy", "try later"),
        3 => ok("main;parse 555\n"),
        _ => response("500 Oops", "gone"),
    });
    let home = Home::new();
    let mut pty = home.open(&["--follow", &server.url("/profile?seconds=1")]);
    pty.resize(60, 24);
    // At this width the server's words may wrap.
    let words = |pty: &Pty| Vec::from_iter(pty.text().split_whitespace()).join(" ");
    pty.wait_until("the failure", |pty| words(pty).contains("try later") && pty.text().contains("222"));
    pty.wait_for("777").wait_for("again in 2 s").wait_for("again in 4 s").wait_for("777").quit();
}
