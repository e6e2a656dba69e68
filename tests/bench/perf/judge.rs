//! Sets what proftui says of a recording against `perf report`, `perf annotate` and `perf script`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;
use serde_json::Value;

use super::{GO, Lab, RECORDING, output};
use crate::Result;

/// How many of the hottest functions are annotated.
const ANNOTATED: usize = 5;
/// Stands for all the code of a module that has no symbol of its own.
const UNNAMED: &str = "[unknown]";

type Costs = BTreeMap<String, u64>;

#[derive(Default)]
pub struct Verdict {
    compared: usize,
    pub differences: Vec<String>,
}

impl Verdict {
    fn compare(&mut self, context: &str, ours: &Costs, perfs: &Costs) {
        for key in ours.keys().chain(perfs.keys()).collect::<BTreeSet<_>>() {
            let [ours, perfs] = [ours, perfs].map(|costs| costs.get(key).copied().unwrap_or(0));
            self.compared += usize::from(ours > 0 || perfs > 0);
            self.differences.extend((ours != perfs).then(|| format!("{context} {key}: {ours}, not {perfs}")));
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.compared {
            0 => out.write_str("-"),
            compared => write!(out, "{} of {compared}", compared - self.differences.len()),
        }
    }
}

/// A row of `perf report`.
struct Row {
    event: String,
    period: u64,
    module: String,
    key: String,
}

fn report(lab: &Lab) -> Result<Vec<Row>> {
    let flags =
        ["--stdio", "--no-children", "--no-group", "--no-inline", "--no-demangle", "-g", "none", "-t", "\t"];
    let text = lab.perf("report", &[&flags[..], &["--sort", "dso,sym", "-F", "period,dso,sym"]].concat())?;
    let mut event = "";
    let mut rows = Vec::new();
    for line in text.lines() {
        if let Some((_, name)) = line.strip_prefix("# Samples").and_then(|rest| rest.split_once('\'')) {
            event = name.trim_end_matches('\'');
        } else if let Some((period, module, key)) = line.split('\t').map(str::trim).collect_tuple()
            && let Ok(period) = period.parse()
        {
            let key = key.strip_prefix("[.] ").or(key.strip_prefix("[k] ")).unwrap_or(key);
            rows.push(Row { event: event.into(), period, module: module.into(), key: key.into() });
        }
    }
    Ok(rows)
}

/// The self period of each symbol, for each event.
pub fn symbols(lab: &Lab) -> Result<Verdict> {
    let mut verdict = Verdict::default();
    for (event, rows) in report(lab)?.into_iter().into_group_map_by(|row| row.event.clone()) {
        let top = json(lab, &["top", RECORDING, "--metric", &event])?;
        let ours = items(&top["functions"]).map(|row| {
            (symbol_key(text(&row["module"]), text(&row["name"])), row["self"].as_u64().unwrap_or(0))
        });
        let perfs = rows.iter().map(|row| (symbol_key(&row.module, &row.key), row.period));
        verdict.compare(&event, &sum(ours), &sum(perfs));
    }
    if verdict.compared == 0 { Err("perf reports no symbols".into()) } else { Ok(verdict) }
}

/// The self period of each line, and of each instruction, of the hottest functions that are in files.
pub fn annotations(lab: &Lab) -> Result<[Verdict; 2]> {
    let rows = report(lab)?;
    let event = &rows.first().ok_or("perf reports no symbols")?.event;
    let rows = rows.iter().filter(|row| row.event == *event);
    let rows = rows.sorted_by_key(|row| Reverse(row.period)).collect_vec();
    // proftui lists the instances of a generic function together, and perf one at a time.
    let counts = rows.iter().counts_by(|row| name(&row.key));
    let is_apt = |row: &&&Row| {
        !row.module.starts_with('[') && name(&row.key) != UNNAMED && counts[&name(&row.key)] == 1
    };
    let [mut lines, mut instructions] = [Verdict::default(), Verdict::default()];
    for Row { module, key: symbol, .. } in rows.iter().filter(is_apt).take(ANNOTATED) {
        let pattern = format!("^{}$", regex::escape(&name(symbol)));
        let ours = json(lab, &["annotate", RECORDING, &pattern, "--metric", event])?;
        let by = |list: &str, key: &dyn Fn(&Value) -> String| {
            sum(items(&ours[list]).map(|item| (key(item), item["self"].as_u64().unwrap_or(0))))
        };
        let listing = lab.perf(
            "annotate",
            &["--stdio", "--show-total-period", "--no-demangle", "--no-source", "-d", module, "-s", symbol],
        )?;
        let perfs = periods(&listing, event);
        instructions.compare(symbol, &by("instructions", &|it| text(&it["address"]).into()), &perfs);
        let place = |line: &Value| format!("{}:{}", file_name(text(&line["file"])), line["line"]);
        lines.compare(symbol, &by("lines", &place), &by_line(lab, text(&ours["module"]), perfs)?);
    }
    Ok([lines, instructions])
}

/// perf asks addr2line too, but for every sample, which takes minutes. For Go, whose line tables that may not read, the
/// judge is Go's own, which prints a function's name before each place.
fn by_line(lab: &Lab, binary: &str, mut periods: Costs) -> Result<Costs> {
    periods.retain(|_, period| *period > 0);
    let is_go = file_name(binary) == file_name(GO.run);
    let tool = if is_go { "go tool addr2line" } else { "addr2line -e" };
    let script = format!("printf '%s\\n' {} | {tool} \"$0\"", periods.keys().join(" "));
    let printed = output(lab.command("sh").args(["-c", &script, binary]))?;
    let places = printed.lines().skip(is_go.into()).step_by(1 + usize::from(is_go));
    let places = places.map(|line| file_name(line.split(" (").next().unwrap_or(line)).to_owned());
    Ok(sum(places
        .zip(periods.into_values())
        .filter(|(place, _)| !place.ends_with(":?") && !place.ends_with(":0"))))
}

/// By address, from rows such as `29000000 :   12cc:   add    $0x8,%rax`. A group has a column for each event.
fn periods(listing: &str, event: &str) -> Costs {
    let sections = listing.split("Source code & Disassembly of ").skip(1);
    let own = sections
        .clone()
        .find(|section| section.contains(&format!(" for {event} ")))
        .or(sections.clone().next());
    sum(own.unwrap_or_default().lines().filter_map(|line| {
        let (periods, address, _) = line.splitn(3, ':').map(str::trim).collect_tuple()?;
        let address = u64::from_str_radix(address, 16).ok()?;
        Some((format!("{address:#x}"), periods.split_whitespace().next()?.parse().ok()?))
    }))
}

/// The share of the samples whose stack has the same symbols as in `perf script`, and the share with those added in which
/// proftui only has more outer callers.
pub fn stacks(lab: &Lab) -> Result<[f64; 2]> {
    let fields = "comm,tid,time,period,event,ip,sym,dso";
    let script =
        lab.perf("script", &["--no-inline", "--no-demangle", "--max-stack", "8192", "-F", fields])?;
    std::fs::write(lab.folder.join("script.txt"), script)?;
    let folded = |file| -> Result<Costs> {
        let folded =
            lab.proftui(&["export", file, "--to", "folded", "--no-inline", "--metric", "samples"])?;
        Ok(sum(folded.lines().filter_map(|line| {
            let (stack, count) = line.rsplit_once(' ')?;
            // perf marks a stack that it could not unwind to its end with one more frame.
            let names = stack.split(';').map(name).skip_while(|name| name == UNNAMED);
            Some((names.format(";").to_string(), count.parse().ok()?))
        })))
    };
    let mut ours = folded(RECORDING)?;
    let mut perfs =
        folded("script.txt")?.into_iter().sorted_by_key(|(stack, _)| Reverse(stack.len())).collect_vec();
    let all = ours.values().sum::<u64>().max(perfs.iter().map(|(_, count)| count).sum());
    let mut paired = 0;
    let tests: [fn(&str, &str) -> bool; 2] = [
        |ours, perfs| ours == perfs,
        |ours, perfs| perfs.is_empty() || ours.strip_suffix(perfs).is_some_and(|outer| outer.ends_with(';')),
    ];
    Ok(tests.map(|agrees| {
        for (stack, left) in &mut perfs {
            for (_, count) in ours.iter_mut().filter(|(ours, _)| agrees(ours, stack)) {
                let common = (*count).min(*left);
                *count -= common;
                *left -= common;
                paired += common;
            }
        }
        paired as f64 / all as f64
    }))
}

fn symbol_key(module: &str, symbol: &str) -> String {
    let is_jit = module.starts_with("[JIT]") || module.starts_with("/tmp/perf-");
    format!("{} {}", if is_jit { "[JIT]" } else { file_name(module) }, name(symbol))
}

/// A symbol as both tools can agree on it. perf has an address for code without a name, and no names for many PLT stubs.
fn name(symbol: &str) -> String {
    let is_address = symbol.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit())
        && symbol.starts_with('0');
    if is_address || symbol.contains("+0x") || symbol.ends_with("@plt") || symbol == "_init" {
        return UNNAMED.into();
    }
    let symbol = symbol.split('@').next().filter(|_| symbol.starts_with("_Z")).unwrap_or(symbol);
    let rust = || Some(format!("{:#}", rustc_demangle::try_demangle(symbol).ok()?));
    let cxx = || cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok();
    symbol.starts_with('_').then(|| rust().or_else(cxx)).flatten().unwrap_or_else(|| symbol.into())
}

fn json(lab: &Lab, arguments: &[&str]) -> Result<Value> {
    Ok(serde_json::from_str(&lab.proftui(&[arguments, &["--json", "--no-inline"]].concat())?)?)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn sum(costs: impl Iterator<Item = (String, u64)>) -> Costs {
    costs.into_grouping_map().sum().into_iter().collect()
}
