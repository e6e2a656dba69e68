//! The formats that are lines of text.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use super::{PERIOD, Tree, join};

/// Sorted if a stack has one sample. Otherwise each sample has its own line, in random order.
pub fn folded(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    folded_with("100", tree, out)
}

/// Each line ends in `counts`, of which the last is 100. Two make two metrics.
pub fn folded_with(counts: &str, tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    let leaves = if tree.repeats == 1 { tree.leaves().map(|(at, _)| at).collect() } else { tree.samples() };
    for leaf in leaves {
        join(out, ";", tree.stack(leaf).iter().rev(), |out, &id| out.write_all(tree.names[id].as_bytes()))?;
        writeln!(out, " {counts}")?;
    }
    Ok(tree.total() * 100)
}

pub fn perf_script(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    for (at, leaf) in tree.samples().into_iter().enumerate() {
        writeln!(out, "shop {:7} {:12.6}: {PERIOD:10} cpu-clock:u: ", 700 + at % 8, 90.0 + at as f64 / 1e3)?;
        for id in tree.stack(leaf) {
            let (address, offset) = (0x7f00_0000_0000 + id * 256, id % 251);
            writeln!(
                out,
                "\t{address:16x} {}+{offset:#x} (/srv/shop/lib/libshop{}.so)",
                tree.names[id],
                id % 10
            )?;
        }
        writeln!(out)?;
    }
    Ok(tree.total() * PERIOD)
}

/// Every other snapshot has the tree, with sizes that rise to a peak at the last.
pub fn massif(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    let children = tree.children();
    writeln!(out, "desc: --threshold=0\ncmd: ./shop\ntime_unit: i")?;
    for number in 0..2 * tree.repeats {
        let (block, is_last) = (64 * (number + 1), number + 1 == 2 * tree.repeats);
        let heap = block * tree.total();
        let kind = if is_last { "peak" } else { ["empty", "detailed"][number as usize % 2] };
        writeln!(out, "#-----------\nsnapshot={number}\n#-----------\ntime={}", number * 1000)?;
        writeln!(out, "mem_heap_B={heap}\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree={kind}")?;
        if kind == "empty" {
            continue;
        }
        writeln!(out, "n1: {heap} (heap allocation functions) malloc/new/new[], --alloc-fns, etc.")?;
        for (node, children) in tree.nodes.iter().zip(&children) {
            let (indent, bytes, id) = (" ".repeat(node.depth + 1), block * node.total, node.function);
            let place = format_args!("{} (part{}.cpp:{})", tree.name(node), id % 500, id % 900 + 1);
            writeln!(out, "{indent}n{}: {bytes} 0x{:X}: {place}", children.len(), 0x40_0000 + id * 64)?;
        }
    }
    Ok(128 * tree.repeats * tree.total())
}

/// Each sample is the cost line of one instruction.
pub fn callgrind(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    const COST: u64 = 12;
    let mut functions: BTreeMap<usize, (u64, BTreeMap<usize, u64>)> = BTreeMap::new();
    for node in &tree.nodes[1..] {
        functions.entry(node.function).or_default().0 += node.own;
        let calls = &mut functions.entry(tree.nodes[node.parent].function).or_default().1;
        *calls.entry(node.function).or_default() += node.total;
    }
    let mut unspelt: Vec<_> = tree.names.iter().map(Some).collect();
    let mut name = |id: usize| unspelt[id].take().map_or(format!("({id})"), |name| format!("({id}) {name}"));
    let total = tree.total() * COST;
    writeln!(out, "# callgrind format\nversion: 1\ncmd: ./shop\npositions: instr line\nevents: Ir")?;
    writeln!(out, "summary: {total}\n\nob=(1) /srv/shop/shop\nfl=(1) shop.cpp")?;
    for (id, (own, calls)) in functions {
        writeln!(out, "\nfn={}\n{:#x} {} 0", name(id), (id + 1) << 20, id + 1)?;
        (0..own).try_for_each(|at| writeln!(out, "+{} * {COST}", 1 + at % 7))?;
        for (callee, samples) in calls {
            let target = format_args!("{:#x} {}", (callee + 1) << 20, callee + 1);
            writeln!(out, "cfn={}\ncalls={samples} {target}\n+4 * {}", name(callee), samples * COST)?;
        }
    }
    writeln!(out, "\ntotals: {total}")?;
    Ok(total)
}

/// Nothing is freed, so the peak is the end.
pub fn heaptrack(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    writeln!(out, "v 10400 3\nX ./shop\ns 4 shop")?;
    for (id, name) in tree.names.iter().enumerate() {
        writeln!(out, "s {:x} {name}\ni {:x} 1 {:x}", name.len(), 0x40_0000 + id * 64, id + 2)?;
    }
    for node in &tree.nodes {
        writeln!(out, "t {:x} {:x}", node.function + 1, if node.depth == 0 { 0 } else { node.parent + 1 })?;
    }
    for (number, (at, leaf)) in tree.leaves().enumerate() {
        write!(out, "a 40 {:x}\n{}", at + 1, format!("+ {number:x}\n").repeat(leaf.own as usize))?;
        writeln!(out, "c {number:x}")?;
    }
    writeln!(out, "# strings: {}\n# ips: {0}", tree.names.len())?;
    Ok(tree.total() * 0x40)
}

/// The YAML of an indexed profile.
pub fn memprof(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    writeln!(out, "---\nHeapProfileRecords:")?;
    for (at, leaf) in tree.leaves() {
        writeln!(out, "  - GUID: '{}'\n    AllocSites:\n      - Callstack:", tree.name(leaf))?;
        for name in tree.stack(at).into_iter().map(|id| &tree.names[id]) {
            writeln!(
                out,
                "          - {{ Function: '{name}', LineOffset: 1, Column: 3, IsInlineFrame: false }}"
            )?;
        }
        writeln!(
            out,
            "        MemInfoBlock:\n          AllocCount: 1\n          TotalSize: {}",
            leaf.own * 64
        )?;
    }
    writeln!(out, "...")?;
    Ok(tree.total() * 64)
}
