//! Takes the terminal over, and gives it back however the program ends.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::terminal;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

/// The alternate screen, no cursor, and no wrapping, so that a character of unexpected width spoils only its row.
const ENTER: &str = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE: &str = "\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l";
/// Presses and the wheel only. crossterm's own command also asks for every motion, which floods a slow line.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
/// Some terminals, such as serial lines, report no size.
const FALLBACK_SIZE: (u16, u16) = (80, 24);

static IS_TAKEN: AtomicBool = AtomicBool::new(false);
static HAS_MOUSE: AtomicBool = AtomicBool::new(false);

/// The terminal, in raw mode on its alternate screen, until this is dropped.
pub struct Terminal(());

impl Terminal {
    pub fn take() -> io::Result<Terminal> {
        // A worker's panic is caught and shown as a message. Only this thread's ends the program.
        let owner = std::thread::current().id();
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().id() == owner {
                give_back();
                report(panic);
            }
        }));
        let terminal = Terminal(());
        terminal.take_again().map(|()| terminal)
    }

    /// Takes the terminal after [`give_back`].
    pub fn take_again(&self) -> io::Result<()> {
        // In the background this stops the job until `fg`, so the modes to restore are not a line editor's.
        rustix::io::retry_on_intr(|| rustix::termios::tcdrain(io::stdout()))?;
        terminal::enable_raw_mode()?;
        IS_TAKEN.store(true, Ordering::SeqCst);
        self.write(ENTER)
    }

    pub fn set_mouse(&self, on: bool) -> io::Result<()> {
        let is_changed = HAS_MOUSE.swap(on, Ordering::SeqCst) != on;
        if is_changed { self.write(if on { MOUSE_ON } else { MOUSE_OFF }) } else { Ok(()) }
    }

    /// Writes in one piece, past the line buffer that would split a frame at its line feeds.
    pub fn write(&self, text: &str) -> io::Result<()> {
        Unbuffered.write_all(text.as_bytes())
    }

    /// Sets the clipboard of the user's own machine, through OSC 52.
    pub fn copy(&self, text: &str) -> io::Result<()> {
        let mut sequence = String::new();
        let command = crossterm::clipboard::CopyToClipboard::to_clipboard_from(text);
        crossterm::Command::write_ansi(&command, &mut sequence).map_err(io::Error::other)?;
        self.write(&sequence)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

/// Leaves the terminal as it was found. Errors mean that it is gone, and then there is nothing to restore.
pub fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let mouse = if HAS_MOUSE.swap(false, Ordering::SeqCst) { MOUSE_OFF } else { "" };
        let _ = Unbuffered.write_all(format!("{mouse}{LEAVE}").as_bytes());
        let _ = terminal::disable_raw_mode();
    }
}

pub fn is_taken() -> bool {
    IS_TAKEN.load(Ordering::SeqCst)
}

/// Whether a shell has given the terminal to another job, or kept it for itself.
pub fn is_in_background() -> bool {
    rustix::termios::tcgetpgrp(io::stdout()).is_ok_and(|group| group != rustix::process::getpgrp())
}

/// Columns and rows.
pub fn size() -> (u16, u16) {
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok().map(|size| (size.ws_col, size.ws_row));
    size.map_or(FALLBACK_SIZE, sane_size)
}

/// The width of standard output, if that is a terminal.
pub fn output_columns() -> Option<usize> {
    io::stdout().is_terminal().then(|| size().0.into())
}

/// Bounds a reported size, which decides how much memory a frame takes.
pub fn sane_size((columns, rows): (u16, u16)) -> (u16, u16) {
    if columns == 0 || rows == 0 { FALLBACK_SIZE } else { (columns.min(2000), rows.min(1000)) }
}

struct Unbuffered;

impl Write for Unbuffered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let out = io::stdout();
        loop {
            match rustix::io::write(&out, bytes) {
                // An earlier program left the terminal non-blocking, and the line is slow.
                Err(Errno::AGAIN) => poll(&mut [PollFd::new(&out, PollFlags::OUT)], None)?,
                written => return Ok(written?),
            };
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
