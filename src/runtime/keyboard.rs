//! Reads keys, clicks and changes of size, on a thread that nobody joins.

use std::io;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use crossterm::event::{self, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind};
use signal_hook::consts::{SIGHUP, SIGWINCH};
use signal_hook::low_level::raise;

use super::background::Reply;
use super::session::Message;
use super::terminal::sane_size;
use crate::app::{Click, Event, Key, Mouse};

const DOUBLE_CLICK: Duration = Duration::from_millis(400);
const MAX_BATCH: usize = 4096;
/// crossterm's poll finds nothing if it is given no time at all.
const ALREADY_THERE: Duration = Duration::from_micros(250);

type LastClick = Option<(Instant, u16, u16)>;

/// Reads one batch each time that it is asked, so that in between a shell or an editor can have the keys.
pub struct Keyboard {
    requests: Sender<()>,
    is_asked: bool,
}

impl Keyboard {
    pub fn start(messages: Sender<Message>) -> io::Result<Keyboard> {
        // crossterm notices a change of size only from its first poll on.
        event::poll(Duration::ZERO)?;
        let (requests, asked) = channel();
        std::thread::spawn(move || {
            let mut last_click = None;
            for () in asked {
                let batch = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                    read(&mut last_click, &messages)
                }));
                let Ok(Ok(batch)) = batch else { return drop(messages.send(Message::Signal(SIGHUP))) };
                let _ = messages.send(Message::Input(batch));
            }
        });
        Ok(Keyboard { requests, is_asked: false })
    }

    /// Asks for a batch, unless one is already on its way.
    pub fn ask(&mut self) {
        if !std::mem::replace(&mut self.is_asked, true) {
            let _ = self.requests.send(());
        }
    }

    /// The batch has come.
    pub fn answered(&mut self) {
        self.is_asked = false;
    }

    /// Makes a read that is under way end now, by feigning a resize. Returns whether a batch is still to come.
    pub fn interrupt(&self) -> bool {
        self.is_asked && raise(SIGWINCH).is_ok()
    }
}

/// Waits for an event, and takes with it all that came at the same time.
fn read(last_click: &mut LastClick, messages: &Sender<Message>) -> io::Result<Vec<Event>> {
    let mut events = Vec::new();
    let mut reply = Reply::default();
    loop {
        if let Some(background) = reply.read(event::read()?, &mut events) {
            let _ = messages.send(Message::Background(background));
        }
        let wait = reply.patience().or((events.len() < MAX_BATCH).then_some(ALREADY_THERE));
        if !wait.map_or(Ok(false), event::poll)? {
            break;
        }
    }
    reply.give_up(&mut events);
    let mut batch = Vec::new();
    events.into_iter().for_each(|event| translate(event, last_click, &mut batch));
    Ok(batch)
}

fn translate(event: event::Event, last_click: &mut LastClick, batch: &mut Vec<Event>) {
    match event {
        event::Event::Key(pressed) if pressed.kind != KeyEventKind::Release => {
            // Esc and a key that arrive together, as they do over a slow line, look like Alt.
            let key = key(pressed);
            let is_arrow = matches!(key, Some(Key::Up | Key::Down | Key::Left | Key::Right));
            if pressed.modifiers.contains(KeyModifiers::ALT) && !is_arrow {
                batch.push(Event::Key(Key::Esc));
            }
            batch.extend(key.map(Event::Key));
        }
        event::Event::Mouse(mouse) => batch.extend(match (mouse.kind, mouse.column, mouse.row) {
            (MouseEventKind::Down(MouseButton::Left), x, y) => {
                let earlier = last_click.filter(|&(_, column, row)| (column, row) == (x, y));
                let is_double = earlier.is_some_and(|(when, ..)| when.elapsed() < DOUBLE_CLICK);
                *last_click = (!is_double).then(|| (Instant::now(), x, y));
                Some(Event::Mouse(Mouse::Click(Click { at: (x, y).into(), is_double })))
            }
            (MouseEventKind::ScrollUp, ..) => Some(Event::Mouse(Mouse::WheelUp)),
            (MouseEventKind::ScrollDown, ..) => Some(Event::Mouse(Mouse::WheelDown)),
            _ => None,
        }),
        event::Event::Resize(columns, rows) => {
            let (columns, rows) = sane_size((columns, rows));
            batch.push(Event::Resize(columns, rows));
        }
        _ => {}
    }
}

fn key(pressed: KeyEvent) -> Option<Key> {
    let is_control = pressed.modifiers.contains(KeyModifiers::CONTROL);
    Some(match pressed.code {
        KeyCode::Char('j') if is_control => Key::Enter,
        KeyCode::Char(letter) if is_control => Key::Ctrl(letter),
        KeyCode::Char(character) => Key::Char(character),
        KeyCode::F(number) => Key::Function(number),
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::PageUp => Key::PageUp,
        KeyCode::PageDown => Key::PageDown,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        KeyCode::Enter => Key::Enter,
        KeyCode::Esc => Key::Esc,
        KeyCode::Tab => Key::Tab,
        KeyCode::BackTab => Key::BackTab,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Delete => Key::Delete,
        _ => return None,
    })
}
