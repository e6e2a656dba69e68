//! The titles of the tabs.

use itertools::Itertools;

/// Each file's name, after the nearest folder that tells it from the others of that name.
pub fn distinct_titles(paths: &[String]) -> Vec<String> {
    let parts: Vec<Vec<&str>> = paths.iter().map(|path| path.rsplit('/').collect()).collect();
    let title = |(at, mine): (usize, &Vec<&str>)| {
        let namesakes = || parts.iter().filter(|other| other[0] == mine[0] && *other != mine);
        let is_unique = |depth: usize| namesakes().all(|other| other.get(..=depth) != mine.get(..=depth));
        let title = match (0..mine.len()).find(|&depth| is_unique(depth)) {
            Some(0) => mine[0].to_owned(),
            Some(depth) if namesakes().all(|other| other.get(depth) != mine.get(depth)) && depth > 1 => {
                format!("{}/…/{}", mine[depth], mine[0])
            }
            depth => mine[..=depth.unwrap_or(mine.len() - 1)].iter().rev().join("/"),
        };
        match parts[..at].iter().filter(|other| *other == mine).count() {
            0 => title,
            copies => format!("{title} ({})", copies + 1),
        }
    };
    parts.iter().enumerate().map(title).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_names_are_told_apart() {
        let paths = ["old/out/cpu.txt", "new/out/cpu.txt", "a/heap", "b/heap", "x/only", "x/only"];
        let titles = ["old/…/cpu.txt", "new/…/cpu.txt", "a/heap", "b/heap", "only", "only (2)"];
        assert_eq!(distinct_titles(&paths.map(String::from)), titles);
    }
}
