//! The machine code of one function, as rows.

use std::sync::Arc;

use super::{Gap, Jumps};
use crate::analysis::Cost;
use crate::model::FunctionId;

/// Where a call or a jump leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A row of the same listing.
    Row(usize),
    /// An address in another function of the same module.
    Address(u64),
    /// What the profile shows an indirect call, or one through the PLT, to have called.
    Function(FunctionId),
}

/// An instruction or, if the machine code is missing, an address that has a cost.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub address: u64,
    pub text: Option<String>,
    pub cost: Cost,
    /// The file and the line of the innermost frame at the address. Empty and 0 if they are not known.
    pub file: Arc<str>,
    pub line: u32,
    pub target: Option<Target>,
    /// Whether the instruction belongs to the function that was asked for, which may be inlined into the one listed.
    pub is_wanted: bool,
}

#[derive(Clone, Debug)]
pub enum Row {
    /// The instructions that follow are another piece of the function, or another instance of a generic one.
    Break,
    /// The line that the instructions after it came from.
    Source {
        /// Such as `ledger.c:17`.
        place: String,
        /// The function that it is in, if that was inlined here.
        inlined: Option<String>,
        text: Option<String>,
    },
    Code(Code),
}

impl Row {
    pub fn code(&self) -> Option<&Code> {
        if let Row::Code(code) = self { Some(code) } else { None }
    }
}

#[derive(Debug, Default)]
pub struct Listing {
    /// The whole name of the function whose code it is.
    pub function: String,
    /// The function that was asked for, if it is inlined into `function`.
    pub inlined: Option<String>,
    pub module: String,
    pub rows: Vec<Row>,
    pub jumps: Jumps,
    /// The self cost of all its instructions.
    pub self_cost: i64,
    pub gaps: Vec<Gap>,
}

impl Listing {
    /// Each instruction, with its row.
    pub fn code(&self) -> impl DoubleEndedIterator<Item = (usize, &Code)> + Clone {
        self.rows.iter().enumerate().filter_map(|(row, it)| Some((row, it.code()?)))
    }

    /// The rows that have a cost: those of the function that was asked for first, and then the hottest first.
    pub fn by_heat(&self) -> Vec<usize> {
        let mut costly: Vec<_> = self.code().filter(|(_, code)| code.cost.size() > 0).collect();
        let heat =
            |code: &Code| (code.is_wanted, code.cost.self_cost.or_zero().unsigned_abs(), code.cost.size());
        costly.sort_by_key(|(_, code)| std::cmp::Reverse(heat(code)));
        costly.into_iter().map(|(row, _)| row).collect()
    }

    /// Whether the profile gives the cost of its calls too.
    pub fn has_totals(&self) -> bool {
        self.code().any(|(_, code)| code.cost.total.value().is_some())
    }

    /// How many digits its addresses have.
    pub fn address_width(&self) -> usize {
        self.code().next_back().map_or(0, |(_, code)| format!("{:x}", code.address).len())
    }
}
