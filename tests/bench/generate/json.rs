//! The JSON formats. No generated name needs escaping.

use std::fmt::Display;
use std::io::{Result, Write};

use super::{PERIOD, Tree, join};

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(","))
}

pub fn dhat(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    write!(out, r#"{{"dhatFileVersion":2,"mode":"heap","verb":"Allocated","bklt":false,"bkacc":false,"#)?;
    write!(out, r#""tu":"instrs","Mtu":"Minstr","cmd":"./shop","pid":7,"te":9,"pps":["#)?;
    join(out, ",\n", tree.leaves(), |out, (at, leaf)| {
        write!(
            out,
            r#"{{"tb":{},"tbk":1,"fs":{}}}"#,
            leaf.own * 64,
            list(tree.stack(at).iter().map(|id| id + 1))
        )
    })?;
    let frames = tree.names.iter().map(|name| format!(r#""0x4005303: {name} (shop.c:7)""#));
    write!(out, r#"],"ftbl":{}}}"#, list([r#""[root]""#.into()].into_iter().chain(frames)))?;
    Ok(tree.total() * 64)
}

pub fn cpuprofile(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    write!(out, r#"{{"nodes":[{{"id":1,"callFrame":{{"functionName":"(root)","url":""}},"children":[2]}},"#)?;
    join(out, ",", tree.nodes.iter().zip(tree.children()).zip(2..), |out, ((node, children), id)| {
        let frame =
            format_args!(r#"{{"functionName":"{}","url":"shop.js","lineNumber":7}}"#, tree.name(node));
        write!(
            out,
            r#"{{"id":{id},"callFrame":{frame},"children":{}}}"#,
            list(children.iter().map(|at| at + 2))
        )
    })?;
    let samples = tree.samples();
    let deltas = list((0..samples.len()).map(|at| at.min(1) * 1000));
    write!(out, r#"],"startTime":0,"endTime":{},"#, samples.len() * 1000)?;
    write!(out, r#""samples":{},"timeDeltas":{deltas}}}"#, list(samples.iter().map(|at| at + 2)))?;
    Ok(tree.total())
}

pub fn speedscope(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    let frames = list(tree.names.iter().map(|name| format!(r#"{{"name":"{name}"}}"#)));
    write!(out, r#"{{"$schema":"https://www.speedscope.app/file-format-schema.json","#)?;
    write!(out, r#""shared":{{"frames":{frames}}},"profiles":[{{"type":"sampled","unit":"milliseconds","#)?;
    let stacks = list(tree.leaves().map(|(at, _)| list(tree.stack(at).iter().rev())));
    write!(out, r#""samples":{stacks},"weights":{}}}]}}"#, list(tree.leaves().map(|(_, leaf)| leaf.own)))?;
    Ok(tree.total() * PERIOD)
}

pub fn firefox(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    let (samples, nodes, functions) = (tree.samples(), tree.nodes.len(), tree.names.len());
    write!(out, r#"{{"meta":{{"preprocessedProfileVersion":58,"interval":1}},"libs":[],"#)?;
    write!(
        out,
        r#""shared":{{"stringArray":{}}},"#,
        list(tree.names.iter().map(|name| format!("{name:?}")))
    )?;
    write!(out, r#""threads":[{{"name":"shop","pid":"7","tid":"7","samples":{{"stack":{},"#, list(&samples))?;
    write!(out, r#""time":{},"length":{}}},"#, list(0..samples.len()), samples.len())?;
    let prefixes =
        tree.nodes.iter().map(|node| if node.depth == 0 { "null".into() } else { node.parent.to_string() });
    let frames = list(tree.nodes.iter().map(|node| node.function));
    write!(out, r#""stackTable":{{"frame":{frames},"prefix":{},"length":{nodes}}},"#, list(prefixes))?;
    let ids = list(0..functions);
    write!(out, r#""frameTable":{{"func":{ids},"length":{functions}}},"#)?;
    write!(out, r#""funcTable":{{"name":{ids},"length":{functions}}}}}]}}"#)?;
    Ok(tree.total())
}

pub fn chrome_trace(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    chrome_trace_of_laps(1, tree, out)
}

/// The program runs through the tree this many times.
pub fn chrome_trace_of_laps(laps: usize, tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    let mut start = 0;
    write!(out, r#"{{"traceEvents":["#)?;
    join(out, ",\n", std::iter::repeat_n(&tree.nodes, laps).flatten(), |out, node| {
        start += node.own;
        let span = format_args!(r#""ts":{},"dur":{}"#, (start - node.own) * 1000, node.total * 1000);
        write!(out, r#"{{"ph":"X","pid":7,"tid":7,{span},"name":"{}"}}"#, tree.name(node))
    })?;
    write!(out, "]}}")?;
    Ok(laps as u64 * tree.total() * PERIOD)
}
