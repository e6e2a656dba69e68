//! What the environment says about the terminal.

use super::config::ThemeChoice;
use crate::ui::{Background, Depth, Theme};

/// The theme for this terminal. `reported` is what it has said of its background.
pub fn theme(choice: ThemeChoice, reported: Background) -> Theme {
    from_variables(choice, reported, |name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}

/// Whether to ask the terminal for its background. Older Linux consoles would print the question.
pub fn should_ask(choice: ThemeChoice, theme: &Theme) -> bool {
    let is_console = std::env::var("TERM").is_ok_and(|term| term.starts_with("linux"));
    choice == ThemeChoice::Auto && theme.depth != Depth::None && !is_console
}

fn from_variables(
    choice: ThemeChoice,
    reported: Background,
    variable: impl Fn(&str) -> Option<String>,
) -> Theme {
    let term = variable("TERM").unwrap_or_default();
    let is_monochrome = term == "dumb" || term.starts_with("vt") && !term.starts_with("vte");
    let has_true_colour = matches!(variable("COLORTERM").as_deref(), Some("truecolor" | "24bit"));
    let signs_of_256 = ["256", "kitty", "alacritty", "foot", "ghostty", "wezterm"];
    let depth = match choice {
        ThemeChoice::None => Depth::None,
        // A theme that the user has named overrides the variable, as no-color.org asks.
        ThemeChoice::Auto if variable("NO_COLOR").is_some() => Depth::None,
        _ if is_monochrome => Depth::None,
        _ if has_true_colour || term.ends_with("-direct") => Depth::TrueColour,
        _ if signs_of_256.iter().any(|sign| term.contains(sign)) => Depth::Ansi256,
        _ => Depth::Ansi16,
    };
    let colour = variable("COLORFGBG").and_then(|value| value.rsplit(';').next()?.parse::<u8>().ok());
    let background = match (choice, colour) {
        (ThemeChoice::Auto, _) if reported != Background::Unknown => reported,
        (ThemeChoice::Dark, _) => Background::Dark,
        (ThemeChoice::Light, _) | (_, Some(7 | 9..=15)) => Background::Light,
        (_, Some(_)) => Background::Dark,
        (_, None) => Background::Unknown,
    };
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(&variable).unwrap_or_default();
    Theme::new(depth, background, !locale.to_lowercase().replace('-', "").contains("utf8"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detect(variables: &[(&str, &str)]) -> Theme {
        let find = |wanted: &str| variables.iter().find(|(name, _)| *name == wanted);
        from_variables(ThemeChoice::Auto, Background::Unknown, |wanted| {
            find(wanted).map(|&(_, value)| value.into())
        })
    }

    #[test]
    fn colours_follow_the_variables() {
        assert_eq!(detect(&[("TERM", "linux")]).depth, Depth::Ansi16);
        assert_eq!(detect(&[("TERM", "tmux-256color")]).depth, Depth::Ansi256);
        assert_eq!(detect(&[("TERM", "xterm"), ("COLORTERM", "truecolor")]).depth, Depth::TrueColour);
        assert_eq!(detect(&[("COLORTERM", "truecolor"), ("NO_COLOR", "1")]).depth, Depth::None);
        let light = Theme::new(Depth::Ansi256, Background::Light, true);
        assert_eq!(detect(&[("TERM", "xterm-256color"), ("COLORFGBG", "0;15")]).warning, light.warning);
    }

    #[test]
    fn a_named_theme_overrides_no_color() {
        let variable = |name: &str| (name == "NO_COLOR").then(|| "1".into());
        assert_eq!(from_variables(ThemeChoice::Dark, Background::Unknown, variable).depth, Depth::Ansi16);
    }

    #[test]
    fn the_first_locale_variable_that_is_set_decides() {
        assert!(!detect(&[("LANG", "de_DE.utf8")]).is_ascii);
        assert!(detect(&[("LC_ALL", "C"), ("LANG", "en_US.UTF-8")]).is_ascii);
        assert!(detect(&[]).is_ascii);
    }
}
