//! The screens in the manual are what the program shows. `UPDATE_DOCS=1 cargo test manual` redraws them.

use super::*;

/// Starts a block, and is followed by the rows of the screen, the file to open and the keys to press.
const FENCE: &str = "```screen ";

#[test]
fn the_manual_has_todays_screens() {
    ["docs/explorer.md", "docs/tour.md"].into_iter().for_each(redraw_page);
}

fn redraw_page(page: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let path = root.join(page);
    let written = std::fs::read_to_string(&path).unwrap();
    let redraw = |block: &str| {
        let (recipe, rest) = block.split_once('\n').unwrap();
        let mut words = recipe.split(' ');
        let size = (80, words.next().unwrap().parse().unwrap());
        let mut user = User::opens_at(size, [Origin::File(root.join(words.next().unwrap()))]);
        let screen = user.presses(&words.join(" ")).screen();
        format!("{FENCE}{recipe}\n{screen}\n```{}", rest.split_once("```").unwrap().1)
    };
    let mut parts = written.split(FENCE);
    let redrawn = parts.next().unwrap().to_owned() + &parts.map(redraw).join("");
    assert!(redrawn.contains('▶'));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, redrawn).unwrap();
    } else {
        assert!(written == redrawn, "{page} should be:\n{redrawn}");
    }
}
