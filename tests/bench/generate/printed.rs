//! The reports that are printed for people.

use std::io::{Result, Write};

use super::tree::Node;
use super::{PERIOD, Tree};

fn seconds(samples: u64) -> String {
    format!("{}.{:03}", samples / 1000, samples % 1000)
}

fn percent(tree: &Tree, samples: u64) -> f64 {
    100.0 * samples as f64 / tree.total() as f64
}

/// Writes each node after its guides: `bar` for each ancestor that has more siblings to come, else two spaces.
fn guided(tree: &Tree, bar: &str, mut write: impl FnMut(&str, &Node, &str) -> Result<()>) -> Result<()> {
    let (children, mut guides, mut lengths) = (tree.children(), String::new(), vec![0]);
    for (at, node) in tree.nodes.iter().enumerate() {
        lengths.truncate(node.depth + 1);
        guides.truncate(lengths[node.depth]);
        guides += if at == 0 || children[node.parent].last() == Some(&at) { "  " } else { bar };
        write(&guides[..lengths[node.depth]], node, &guides)?;
        lengths.push(guides.len());
    }
    Ok(())
}

pub fn calltree(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    write!(out, "Call Tree: FUNCTIONS. Complete view. Threshold: 0% Sort by: metric. ")?;
    writeln!(out, "Metric: Attributed Total CPU Time\n\n+- {} (100%) <Total>", seconds(tree.total()))?;
    guided(tree, "|  ", |guides, node, _| {
        let share = percent(tree, node.total);
        writeln!(out, "  {guides}+- {} ({share:.0}%) {}", seconds(node.total), tree.name(node))
    })?;
    Ok(tree.total() * PERIOD)
}

pub fn ms_print(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    let (rule, heap) = ("-".repeat(80), tree.total() * 64);
    writeln!(
        out,
        "{rule}\nCommand: ./shop\nMassif arguments: (none)\nms_print arguments: massif.out\n{rule}\n"
    )?;
    writeln!(out, "Number of snapshots: 1\n Detailed snapshots: [0 (peak)]\n\n{rule}")?;
    writeln!(out, "  n  time(i)  total(B)  useful-heap(B) extra-heap(B)  stacks(B)\n{rule}")?;
    writeln!(out, "  0  0  {heap}  {heap}  0  0")?;
    writeln!(out, "100.00% ({heap}B) (heap allocation functions) malloc/new/new[], --alloc-fns, etc.")?;
    guided(tree, "| ", |guides, node, below| {
        let (share, address) = (percent(tree, node.total), 0x40_0000 + node.function * 64);
        writeln!(
            out,
            "{guides}->{share:05.2}% ({}B) 0x{address:X}: {} (shop.c:7)",
            node.total * 64,
            tree.name(node)
        )?;
        if node.own > 0 { writeln!(out, "{below}") } else { Ok(()) }
    })?;
    Ok(heap)
}

pub fn vtune(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    writeln!(out, "Function Stack,CPU Time:Total,CPU Time:Self,Module\nTotal,100.0,0,[Unknown]")?;
    for node in &tree.nodes {
        let (indent, share) = (" ".repeat(node.depth + 1), percent(tree, node.total));
        writeln!(out, "{indent}\"{}\",{share:.1},{},shop", tree.name(node), seconds(node.own))?;
    }
    Ok(tree.total() * PERIOD)
}

pub fn macos_sample(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    writeln!(out, "Analysis of sampling shop (pid 42) every 1 millisecond\n----\n")?;
    writeln!(out, "Call graph:\n    {} Thread_101", tree.total())?;
    guided(tree, "! ", |guides, node, _| {
        writeln!(out, "      {guides}{} {}  (in shop) + 40  [0x100003a28]", node.total, tree.name(node))
    })?;
    writeln!(out, "\nTotal number in stack (recursive counted multiple, when >=5):")?;
    Ok(tree.total())
}

/// One row for each function, as if it called no other.
pub fn function_list(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    let mut owns = vec![0; tree.names.len()];
    tree.nodes.iter().for_each(|node| owns[node.function] += node.own);
    writeln!(out, "Functions sorted by metric: Exclusive Total CPU Time\n")?;
    writeln!(
        out,
        "Excl. Total      Incl. Total       Name\nCPU              CPU\n    sec.      %      sec.      %"
    )?;
    for (name, own) in
        [("<Total>", tree.total())].into_iter().chain(tree.names.iter().map(|name| &**name).zip(owns))
    {
        writeln!(out, "{0:>8} {1:6.2}  {0:>8} {1:6.2}   {name}", seconds(own), percent(tree, own))?;
    }
    Ok(tree.total() * PERIOD)
}
