//! What a search finds, and in what order.

use super::*;

/// The names that match whole, and all hits in order. Earlier names cost more.
fn find(names: &[&str], query: &str, syntax: Syntax) -> (Vec<String>, Vec<String>) {
    let lines = names.iter().zip((1..1000).rev()).map(|(name, cost)| format!("{name} {cost}")).collect_vec();
    let profile = profile(&lines.iter().map(String::as_str).collect_vec());
    let table = FunctionTable::new(&functions(&profile, &Query::default()));
    let matches = search(&table, query, syntax, &Progress::default()).unwrap();
    let name = |function| table.symbols.name(function).to_owned();
    let hits = matches.hits.iter().map(|hit| name(hit.row.function)).collect();
    (matches.whole.into_iter().map(name).collect(), hits)
}

fn hits(names: &[&str], query: &str) -> Vec<String> {
    find(names, query, Syntax::Text).1
}

#[test]
fn a_name_comes_before_its_longer_kin_and_scattered_letters_do_not_count() {
    let noise: Vec<String> = (0..128).map(|number| format!("format_all_blocks{number}")).collect();
    let mut names: Vec<&str> = noise.iter().map(String::as_str).collect();
    names.extend(["_int_malloc", "sysmalloc", "os::malloc(size_t)", "malloc"]);
    assert_eq!(hits(&names, "malloc"), ["malloc", "os::malloc(size_t)", "_int_malloc", "sysmalloc"]);
}

#[test]
fn an_abbreviation_is_found_beside_a_whole_match() {
    let names =
        ["PhaseChaitin::Register_Allocate()", "PhaseRegAlloc::alloc_node_regs(int)", "merge_all_blocks"];
    let (whole, hits) = find(&names, "regalloc", Syntax::Text);
    assert_eq!(whole, [names[1]]);
    assert_eq!(hits, [names[1], names[0]]);
}

#[test]
fn text_is_no_regular_expression() {
    let names = ["Less::operator()(int, int)", "operator new(unsigned long)"];
    assert_eq!(find(&names, "operator(", Syntax::Text).0, [names[0]]);
    assert_eq!(find(&names, "^op.*w$", Syntax::Regex).0, [names[1]]);
}

#[test]
fn a_mistake_in_a_regular_expression_is_named() {
    let table = FunctionTable::new(&functions(&profile(&["a 1"]), &Query::default()));
    let matches = search(&table, "operator(", Syntax::Regex, &Progress::default()).unwrap();
    assert_eq!(matches.error.unwrap(), "not a regular expression: unclosed group");
}

#[test]
fn case_counts_only_if_the_query_has_a_capital() {
    let names = ["parse_all", "Parser::run"];
    assert_eq!(hits(&names, "parse"), names);
    assert_eq!(hits(&names, "Parse"), [names[1]]);
    assert_eq!(find(&names, r"^parse\S", Syntax::Regex).0, names);
}

#[test]
fn arguments_and_scattered_letters_are_searched_when_no_short_name_matches() {
    assert_eq!(hits(&["initialize", "main"], "ntlz"), ["initialize"]);
    assert_eq!(hits(&["link(Klass*)", "main"], "klass"), ["link(Klass*)"]);
}
