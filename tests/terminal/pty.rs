//! A pseudo-terminal with a program on one side and a terminal emulator on the other.

use std::os::fd::OwnedFd;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcgetattr, tcsetwinsize};
use vt100::{Cell, MouseProtocolMode, Parser, Screen};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
/// A byte that is in no UTF-8 text.
const FENCE: u8 = 0xff;

pub struct Pty {
    /// `None` once the line has dropped.
    master: Option<OwnedFd>,
    /// The harness's own way in, which never blocks.
    slave: OwnedFd,
    child: Child,
    emulator: Parser,
    first_modes: String,
    has_passed_fence: bool,
    /// Every byte that the program wrote.
    pub output: Vec<u8>,
}

impl Pty {
    /// Starts a command on a terminal of 80x24.
    pub fn spawn(command: &mut Command) -> Pty {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        tcsetwinsize(&master, window(80, 24)).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let open = |flags| {
            rustix::fs::open(&name, flags | OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
                .unwrap()
        };
        let (slave, stream) = (open(OFlags::NONBLOCK), || open(OFlags::empty()));
        Pty {
            first_modes: modes(&slave),
            child: command.stdin(stream()).stdout(stream()).stderr(stream()).spawn().unwrap(),
            master: Some(master),
            slave,
            emulator: Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0),
            has_passed_fence: false,
            output: Vec::new(),
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Pty {
        assert_eq!(rustix::io::write(self.master.as_ref().unwrap(), keys.as_bytes()), Ok(keys.len()));
        self
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.emulator.set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        tcsetwinsize(&self.slave, window(columns, rows)).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn is_stopped(&self) -> bool {
        std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap().contains("(stopped)")
    }

    /// Closes the terminal, as sshd does when a connection drops.
    pub fn hang_up(&mut self) {
        self.master = None;
    }

    pub fn screen(&self) -> &Screen {
        self.emulator.screen()
    }

    pub fn text(&self) -> String {
        self.screen().contents()
    }

    pub fn row(&self, y: u16) -> impl Iterator<Item = &Cell> {
        (0..).map_while(move |x| self.screen().cell(y, x))
    }

    /// The row on which `text` is in reverse video.
    pub fn cursor_row(&self, text: &str) -> Option<u16> {
        (0..self.screen().size().0.get()).find(|&y| {
            self.row(y).filter(|cell| cell.inverse()).map(Cell::contents).collect::<String>().contains(text)
        })
    }

    pub fn has_written(&self, bytes: impl AsRef<[u8]>) -> bool {
        memchr::memmem::find(&self.output, bytes.as_ref()).is_some()
    }

    /// Waits until a condition holds, and the frame that made it hold has arrived whole.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, condition: impl Fn(&Pty) -> bool) -> &mut Pty {
        self.read_until(what, |pty| condition(pty));
        self.catch_up();
        self
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Pty {
        self.wait_until(text, |pty| pty.text().contains(text))
    }

    #[track_caller]
    pub fn wait_for_cursor(&mut self, text: &str) -> &mut Pty {
        self.wait_until(&format!("the cursor on {text}"), |pty| pty.cursor_row(text).is_some())
    }

    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        self.read_until("the program's end", |pty| pty.child.try_wait().unwrap().is_some());
        if self.master.is_some() {
            self.catch_up();
        }
        self.child.wait().unwrap()
    }

    /// Presses `q`, and expects a clean end.
    #[track_caller]
    pub fn quit(&mut self) {
        assert_eq!(self.press("q").wait_for_exit().code(), Some(0), "{}", self.text());
        self.assert_sane();
    }

    #[track_caller]
    pub fn assert_sane(&self) {
        assert_eq!(modes(&self.slave), self.first_modes);
        self.assert_screen_is_given_back();
    }

    #[track_caller]
    pub fn assert_screen_is_given_back(&self) {
        let screen = self.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor());
        assert_eq!(screen.mouse_protocol_mode(), MouseProtocolMode::None);
        assert_eq!(screen.attributes_formatted(), "\x1b[m");
        let last = |sequence: &str| memchr::memmem::rfind(&self.output, sequence.as_bytes());
        assert!(last("\x1b[?7h") >= last("\x1b[?7l"), "wrapping is off");
    }

    /// Reads all that the program has begun to write, by sending a byte of our own after it.
    #[track_caller]
    pub fn catch_up(&mut self) {
        self.has_passed_fence = false;
        self.read_until("room to write", |pty| rustix::io::write(&pty.slave, &[FENCE]) == Ok(1));
        self.read_until("the fence", |pty| pty.has_passed_fence);
    }

    #[track_caller]
    fn read_until(&mut self, what: &str, mut condition: impl FnMut(&mut Pty) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !condition(self) {
            assert!(Instant::now() < deadline, "waited in vain for {what}:\n{}", self.text());
            self.read();
        }
    }

    fn read(&mut self) {
        let mut watched = Vec::from_iter(self.master.iter().map(|fd| PollFd::new(fd, PollFlags::IN)));
        let (Ok(1), Some(master)) = (poll(&mut watched, Some(&POLL_INTERVAL)), &self.master) else { return };
        let mut bytes = vec![0; 4096];
        let count = rustix::io::read(master, &mut bytes).unwrap();
        bytes.truncate(count);
        bytes.retain(|&byte| byte != FENCE);
        self.has_passed_fence |= bytes.len() < count;
        self.emulator.process(&bytes);
        self.output.extend(bytes);
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn window(columns: u16, rows: u16) -> Winsize {
    Winsize { ws_col: columns, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 }
}

fn modes(terminal: &OwnedFd) -> String {
    format!("{:?}", tcgetattr(terminal).unwrap())
}
