//! Holds the order of the modules that docs/architecture.md describes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const ORDER: [&str; 14] = [
    "text", "work", "model", "input", "binaries", "formats", "load", "analysis", "annotate", "report", "app",
    "ui", "runtime", "cli",
];

/// Each source file of a module, with its code up to its tests.
fn sources(module: &str) -> std::io::Result<Vec<(PathBuf, String)>> {
    let (mut pending, mut found) =
        (vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module)], Vec::new());
    while let Some(path) = pending.pop() {
        if path.file_stem().is_some_and(|stem| stem == "tests" || stem == "testing") {
            continue;
        } else if path.is_dir() {
            pending.extend(fs::read_dir(path)?.flatten().map(|entry| entry.path()));
        } else {
            let text = fs::read_to_string(&path)?;
            found.push((path, text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default().to_owned()));
        }
    }
    Ok(found)
}

#[test]
fn each_module_imports_only_from_those_above_it() {
    for (position, module) in ORDER.into_iter().enumerate() {
        let is_allowed = |other: &str| {
            ORDER[..=position].contains(&other)
                && !(module == "analysis" && ["input", "binaries", "formats", "load"].contains(&other))
        };
        for (path, code) in sources(module).unwrap() {
            for rest in code.split("crate::").skip(1) {
                let other = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(is_allowed(other), "{} imports `{other}`", path.display());
            }
        }
    }
}

#[test]
fn every_module_has_a_place_in_the_order() {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap().flatten();
    let folders: Vec<_> =
        entries.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name()).collect();
    assert!(
        folders.len() == ORDER.len() && ORDER.iter().all(|module| folders.contains(&module.into())),
        "{folders:?}"
    );
}

#[test]
fn no_producer_imports_from_another() {
    const COMMON: [&str; 3] = ["shared", "testing", "detect"];
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/formats");
    let module = |path: &Path| {
        Some(path.strip_prefix(&folder).ok()?.with_extension("").iter().next()?.to_str()?.to_owned())
    };
    let sources = sources("formats").unwrap();
    for other in sources.iter().filter_map(|(path, _)| module(path)).filter(|name| !COMMON.contains(&&**name))
    {
        for (path, code) in sources.iter().filter(|(path, _)| module(path).as_ref() != Some(&other)) {
            let is_imported =
                ["formats", "super"].iter().any(|from| code.contains(&format!("{from}::{other}::")));
            assert!(!is_imported, "{} imports `{other}`", path.display());
        }
    }
}

#[test]
fn only_the_screen_and_the_runtime_know_of_terminals() {
    for module in ORDER.into_iter().filter(|module| !["ui", "runtime"].contains(module)) {
        for (path, code) in sources(module).unwrap() {
            // The explorer scrolls and takes clicks, so it knows of rectangles.
            let code = if module == "app" { code.replace("ratatui::layout::", "") } else { code };
            assert!(!code.contains("ratatui::") && !code.contains("crossterm::"), "{}", path.display());
        }
    }
}

#[test]
fn views_and_overlays_have_the_same_names_on_both_sides_and_cannot_reach_the_app() {
    let names = |folder: &str| -> BTreeSet<_> {
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)).unwrap();
        entries.map(|entry| entry.unwrap().path().file_stem().unwrap().to_owned()).collect()
    };
    for part in ["views", "overlays"] {
        assert_eq!(names(&format!("app/{part}")), names(&format!("ui/{part}")));
        for (path, code) in sources(&format!("app/{part}")).unwrap() {
            assert!(
                !code.split(|c: char| !c.is_alphanumeric()).any(|word| word == "App"),
                "{}",
                path.display()
            );
        }
    }
}
