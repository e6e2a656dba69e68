//! The colours of packages, which the explorer and the flame graph share.

use crate::analysis::HUES;

/// For each hue, and last for the packages that have none: a vivid fill for the user's own code and a muted one for
/// the rest. Black text can be read on each, and neighbours in this order differ most.
pub const FILLS: [[(u8, u8, u8); 2]; HUES + 1] = [
    [(255, 166, 64), (204, 176, 144)],
    [(80, 176, 255), (146, 172, 200)],
    [(104, 210, 104), (150, 182, 148)],
    [(255, 116, 108), (200, 152, 148)],
    [(190, 136, 255), (174, 158, 198)],
    [(244, 220, 64), (196, 192, 140)],
    [(56, 214, 204), (136, 184, 182)],
    [(255, 136, 200), (202, 162, 184)],
    [(222, 222, 222), (164, 166, 170)],
];
