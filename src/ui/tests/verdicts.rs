//! Comparisons that say what is real, and what accounts for it.

use super::*;

/// `lex` doubles. `wait` changes by more, but a count of 400,000 scatters by 630.
const OLD: &str = "main;parse;lex 500\nmain;wait 400000\n";
const NEW: &str = "main;parse;lex 1000\nmain;wait 400900\n";

fn compares(old: Origin, new: Origin) -> User {
    let mut user = User::opens([new, old]);
    user.presses("d Enter");
    user
}

#[test]
fn noise_is_dim_and_last_in_the_table_the_tree_and_the_icicle() {
    let theme = Theme::new(Depth::TrueColour, Background::Dark, false);
    let mut user = compares(text("old", OLD), text("new", NEW));
    user.sees("(+0.3%, noise) · lex +500 · through parse › lex").sees("counts as samples, drift unknown");
    for (keys, real) in [("3 G", "lex"), ("1 g", "parse"), ("2 g", "")] {
        let buffer = draw(&user.presses(keys).app, &theme);
        let below_heading = &buffer.content[3 * 80..22 * 80];
        let find = |name: &str| {
            let spells =
                |cells: &[ratatui::buffer::Cell]| cells.iter().map(|it| it.symbol()).join("") == name;
            below_heading.windows(name.len()).position(spells).unwrap()
        };
        let noise = find("wait");
        if real.is_empty() {
            assert!(noise % 80 > 0 && below_heading[noise].bg == theme.noise_fill());
            assert_ne!(below_heading[0].bg, theme.noise_fill());
        } else {
            assert!(find(real) < noise, "{}", user.screen());
            assert_eq!(Some(below_heading[noise].fg), theme.dim.fg);
            assert_ne!(Some(below_heading[find(real)].fg), theme.dim.fg);
        }
    }
}

#[test]
fn the_picker_opens_a_folder_of_runs_whose_means_have_intervals() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::opens([]);
    for (side, costs) in [("old", [900, 1000, 1100]), ("new", [2900, 3000, 3100])] {
        let runs = folder.path().join(side);
        std::fs::create_dir(&runs).unwrap();
        for cost in costs {
            file(&runs.join(cost.to_string()), &format!("main;lex {cost}\n"));
        }
        let key = if side == "new" { "o" } else { "" };
        user.presses(&format!("{key} {}/runs Enter", runs.display())).sees("means of 3 runs");
    }
    // 4.303 standard errors of 100 / √3.
    user.presses("d Enter 3").sees("1,000 ±25% 3,000 ±8.3% +2,000 lex").sees("3 vs 3 runs");
}

#[test]
fn the_total_of_a_caller_is_not_called_its_self_cost() {
    let mut user = compares(text("old", "main;lex 500\n"), text("new", "main;lex 900\n"));
    user.presses("/main Enter 4").sees("total 500 → 900").does_not_see("self 500");
}

#[test]
fn a_copy_of_a_zoomed_comparison_says_that_its_cause_is_in_the_zoom() {
    let mut user = compares(text("old", "a;x 100\nb;y 200\n"), text("new", "a;x 1000\nb;y 400\n"));
    assert!(
        user.presses("1 G Enter 3 V").clipboard.contains("in the zoom, mostly in `y`"),
        "{}",
        user.clipboard
    );
}
