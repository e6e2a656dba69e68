//! The user's config.toml.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

use crate::analysis::Library;
use crate::annotate::SourcePaths;
use crate::app::{Action, BINDINGS, Key, Keymap, Settings, expand_home};
use crate::text::escape;

const VERSION: u32 = 1;

/// The terminal's background, or no colour at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ThemeChoice {
    #[default]
    Auto,
    Dark,
    Light,
    None,
}

#[derive(Debug, Default)]
pub struct Config {
    pub theme: ThemeChoice,
    pub settings: Settings,
}

/// The file as it is written.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    version: Option<Spanned<u32>>,
    theme: ThemeChoice,
    mouse: bool,
    my_code: MyCode,
    source: Source,
    keys: BTreeMap<Spanned<String>, Vec<Spanned<String>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MyCode {
    hide: Vec<Spanned<String>>,
    keep: Vec<Spanned<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Source {
    roots: Vec<String>,
    map: BTreeMap<String, String>,
}

/// A byte offset in the file, and what is wrong there.
type ConfigError = (usize, String);

/// Where the file is, if the user has a home directory.
pub fn path() -> Option<PathBuf> {
    directories::ProjectDirs::from("", "", "proftui").map(|folders| folders.config_dir().join("config.toml"))
}

/// The user's configuration, or the defaults if there is no file. An error comes with its line.
pub fn load() -> Result<Config, String> {
    let Some(path) = path().filter(|path| path.is_file()) else { return Ok(Config::default()) };
    let text = std::fs::read_to_string(&path).map_err(|error| error.to_string());
    text.and_then(|text| parse(&text)).map_err(|cause| format!("{}: {cause}", escape::path(&path)))
}

/// A file that changes nothing, with every setting as a comment.
pub fn commented_default() -> String {
    let keys = Keymap::default();
    let bindings = BINDINGS.iter().map(|binding| {
        let bound: Vec<String> = keys.keys(binding.action).iter().map(|key| format!("\"{key}\"")).collect();
        format!("{:<34} # {}\n", format!("#{} = [{}]", binding.name, bound.join(", ")), binding.help)
    });
    include_str!("../../assets/config.toml").to_owned() + &bindings.collect::<String>()
}

fn parse(text: &str) -> Result<Config, String> {
    let written = toml::from_str(text)
        .map_err(|error| (error.span().map_or(0, |span| span.start), error.message().trim().to_owned()));
    let line = |offset| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    written.and_then(interpret).map_err(|(offset, cause)| format!("line {}: {cause}", line(offset)))
}

fn interpret(written: Written) -> Result<Config, ConfigError> {
    if let Some(version) = written.version.filter(|version| *version.get_ref() != VERSION) {
        let message = format!("this release reads version {VERSION}, not {}", version.get_ref());
        return Err((version.span().start, message));
    }
    let checked = |line: Spanned<String>| match Library::check(line.get_ref()) {
        Ok(()) => Ok(line.into_inner()),
        Err(cause) => Err((line.span().start, cause)),
    };
    let patterns = |lines: Vec<_>| lines.into_iter().map(checked).try_collect();
    let library = Library::extended(patterns(written.my_code.hide)?, patterns(written.my_code.keep)?).into();
    let roots = written.source.roots.iter().map(|root| expand_home(root)).collect();
    // In reverse order a longer prefix comes before one that it starts with.
    let map = written.source.map.into_iter().rev();
    let prefixes = map.map(|(old, new)| (old, expand_home(&new).display().to_string())).collect();
    let keys = keymap(written.keys)?;
    let sources = SourcePaths { roots, prefixes };
    let settings = Settings { keys, library, sources, mouse: written.mouse, ..Settings::default() };
    Ok(Config { theme: written.theme, settings })
}

fn keymap(written: BTreeMap<Spanned<String>, Vec<Spanned<String>>>) -> Result<Keymap, ConfigError> {
    let mut keymap = Keymap::default();
    let mut taken = Vec::<(Key, &str)>::new();
    for (name, texts) in &written {
        let action = Action::named(name.get_ref()).ok_or_else(|| {
            let names = BINDINGS.iter().map(|binding| binding.name).join(", ");
            (name.span().start, format!("there is no action `{}`; the actions are {names}", name.get_ref()))
        })?;
        let mut keys = Vec::new();
        for text in texts {
            let key = text.get_ref().parse().map_err(|cause| (text.span().start, cause))?;
            if let Some((_, other)) = taken.iter().find(|(known, _)| *known == key) {
                return Err((text.span().start, format!("`{key}` is also given to `{other}`")));
            }
            taken.push((key, name.get_ref()));
            keys.push(key);
        }
        keymap.bind(action, keys);
    }
    Ok(keymap)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens_whole() {
        let config = parse(
            r#"version = 1
            theme = "light"
            mouse = true
            my_code = { hide = ["name ^boost::"], keep = ["file /vendor/"] }
            source = { roots = ["/srv/app"], map = { "/ci" = "/a", "/ci/lib" = "/b" } }
            keys = { quit = ["x", "Ctrl-q"] }"#,
        );
        let Config { theme, settings } = config.unwrap();
        assert_eq!((theme, settings.mouse), (ThemeChoice::Light, true));
        let library = Library::extended(vec!["name ^boost::".into()], vec!["file /vendor/".into()]);
        assert_eq!(*settings.library, library);
        assert_eq!(settings.sources.roots[0].to_str(), Some("/srv/app"));
        assert_eq!(settings.sources.prefixes[0].1, "/b");
        assert_eq!(settings.keys.keys(Action::Quit), [Key::Char('x'), Key::Ctrl('q')]);
    }

    #[test]
    fn every_action_of_version_1_keeps_its_name_and_its_keys() {
        let keys = parse(include_str!("../../tests/fixtures/stored/config-1.toml")).unwrap().settings.keys;
        for binding in BINDINGS {
            assert_eq!(keys.keys(binding.action), Keymap::default().keys(binding.action), "{}", binding.name);
        }
    }

    #[test]
    fn a_later_default_key_yields_to_a_binding() {
        let keys = parse("version = 1\n[keys]\nleft = [\"a\"]").unwrap().settings.keys;
        assert_eq!(keys.action(Key::Char('a')), Some(Action::Left));
        assert_eq!(keys.hint(Action::MachineCode), ":machine-code");
    }

    #[test]
    fn an_error_gets_its_line_and_the_choices() {
        for (text, start, choice) in [
            ("\ntheme = \"pink\"", "line 2: ", "`dark`"),
            ("mouse = true\n\ncolour = 1", "line 3: ", "`theme`"),
            ("[keys]\nexit = [\"q\"]", "line 2: ", "quit"),
            ("[keys]\nquit = [\n\"Escape\"]", "line 3: ", "PgUp"),
            ("[keys]\nhelp = [\"q\"]\nquit = [\"q\"]", "line 3: ", "also given to `help`"),
            ("[my_code]\nhide = [\"name (\"]", "line 2: ", "regular expression"),
            ("version = 2", "line 1: ", "version 1"),
        ] {
            let message = parse(text).unwrap_err();
            assert!(message.starts_with(start) && message.contains(choice), "{message}");
        }
    }

    #[test]
    fn the_commented_default_is_valid_with_its_settings_uncommented_too() {
        let default = commented_default();
        let uncommented = regex::Regex::new("(?m)^#([^ ])").unwrap().replace_all(&default, "$1");
        for text in [&default[..], &uncommented] {
            let keys = parse(text).unwrap().settings.keys;
            let is_default = |action| keys.keys(action) == Keymap::default().keys(action);
            assert!(BINDINGS.iter().all(|binding| is_default(binding.action)));
        }
    }
}
