//! A program in a pseudo-terminal, and the time at which its screen changes.

use std::fs::File;
use std::io::{Read, Write, stdin};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::{Result, median};

/// The argument that makes this program start another in the terminal that it was given.
pub const ROLE: &str = "--as-shell";
const SIZE: Winsize = Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
/// A screen that stays the same for this long is finished. It is longer than a step of proftui's spinner.
const QUIET: Duration = Duration::from_millis(150);
/// How long a key may take to change anything.
const SLOWEST_KEY: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(120);

/// All times are in milliseconds, and end when the bytes reach the terminal.
pub struct Terminal {
    child: Child,
    master: File,
    parser: vt100::Parser,
    typed_at: Instant,
    changed_at: Instant,
}

impl Terminal {
    /// Starts `program` as if Enter had just been pressed in a shell. Its home is the first file's folder.
    pub fn start(program: &str, files: &[&Path]) -> Result<Terminal> {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC)?;
        grantpt(&master).and_then(|()| unlockpt(&master))?;
        let slave = rustix::fs::open(ptsname(&master, [])?, OFlags::RDWR | OFlags::NOCTTY, Mode::empty())?;
        tcsetwinsize(&slave, SIZE)?;
        let child = Command::new(std::env::current_exe()?)
            .args([ROLE, program])
            .args(files)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs(files[0].parent().map(|folder| ("HOME", folder)))
            .envs([("TERM", "xterm-256color"), ("LANG", "C.UTF-8")])
            .stdin(slave.try_clone()?)
            .stdout(slave.try_clone()?)
            .stderr(slave)
            .spawn()?;
        let (parser, now) =
            (vt100::Parser::new(SIZE.ws_row.try_into()?, SIZE.ws_col.try_into()?, 0), Instant::now());
        let mut terminal = Terminal { child, master: master.into(), parser, typed_at: now, changed_at: now };
        terminal.until(|screen| screen.contains('$'))?;
        terminal.send("\n")?;
        Ok(terminal)
    }

    pub fn send(&mut self, keys: &str) -> Result {
        self.typed_at = Instant::now();
        Ok(self.master.write_all(keys.as_bytes())?)
    }

    /// The time from the last key until the text of the screen passes `test`.
    pub fn until(&mut self, test: impl Fn(&str) -> bool) -> Result<f64> {
        while !test(&self.text()) {
            if !self.read(self.typed_at + PATIENCE)? {
                return Err(
                    format!("the awaited screen never came. This is the last:\n{}", self.text()).into()
                );
            }
        }
        Ok(self.latency())
    }

    pub fn text(&self) -> String {
        self.parser.screen().contents()
    }

    /// Waits until the screen has stopped changing.
    pub fn settle(&mut self) -> Result {
        while self.read(self.changed_at + QUIET)? {}
        Ok(())
    }

    /// The time until a key's last change to the screen, if it makes any.
    pub fn press(&mut self, key: &str) -> Result<Option<f64>> {
        self.send(key)?;
        while self.changed_at < self.typed_at && self.read(self.typed_at + SLOWEST_KEY)? {}
        self.settle()?;
        Ok((self.changed_at > self.typed_at).then(|| self.latency()))
    }

    /// The median of [`Terminal::press`], over these keys typed `times` times.
    pub fn median_press(&mut self, keys: &[&str], times: usize) -> Result<f64> {
        let latencies = keys.repeat(times).into_iter().map(|key| self.press(key));
        Ok(median(latencies.collect::<Result<Vec<_>>>()?.into_iter().flatten()))
    }

    /// So far. It is not a number where there is no /proc.
    pub fn peak_megabytes(&self) -> f64 {
        self.status_megabytes("VmHWM:")
    }

    /// What is resident now.
    pub fn megabytes(&self) -> f64 {
        self.status_megabytes("VmRSS:")
    }

    fn status_megabytes(&self, label: &str) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap_or_default();
        let kibibytes = status.split_whitespace().skip_while(|&word| word != label).nth(1);
        kibibytes.and_then(|word| word.parse().ok()).unwrap_or(f64::NAN) * 1024.0 / 1e6
    }

    fn latency(&self) -> f64 {
        self.changed_at.saturating_duration_since(self.typed_at).as_secs_f64() * 1e3
    }

    /// Takes one burst of output. Returns false if none came by `deadline`.
    fn read(&mut self, deadline: Instant) -> Result<bool> {
        let (mut burst, mut buffer, mut read_at) = (Vec::new(), [0; 4096], Instant::now());
        let mut wait = deadline.saturating_duration_since(read_at);
        // The whole burst is taken before any is parsed, so that the program never waits for the parser.
        while poll(&mut [PollFd::new(&self.master, PollFlags::IN)], Some(&wait.try_into()?))? > 0 {
            let length = self.master.read(&mut buffer).ok().filter(|&length| length > 0);
            burst.extend(&buffer[..length.ok_or_else(|| format!("the program ended:\n{}", self.text()))?]);
            (read_at, wait) = (Instant::now(), Duration::from_micros(200));
        }
        let before = self.parser.screen().contents_formatted();
        self.parser.process(&burst);
        if self.parser.screen().contents_formatted() != before {
            self.changed_at = read_at;
        }
        Ok(!burst.is_empty())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Takes control of the terminal, shows a prompt, and on Enter becomes the command. That keeps this program's own
/// start out of the measured time.
pub fn act_as_shell(command: &[String]) -> Result {
    rustix::process::setsid()?;
    rustix::process::ioctl_tiocsctty(stdin())?;
    eprint!("$");
    stdin().read_line(&mut String::new())?;
    Err(Command::new(&command[0]).args(&command[1..]).exec().into())
}
