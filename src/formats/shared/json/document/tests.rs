use itertools::Itertools;
use serde_json::json;

use super::lists::PIECE;
use super::*;
use crate::formats::shared::json::{fields, parse};

/// Reads `{"a": [...]}`, whose elements are lists of numbers.
fn streamed(text: &str, threads: usize) -> Result<Vec<Vec<i64>>> {
    let mut input = Input::of(text).with_threads(threads);
    let mut document = Document::new(&mut input, "a test");
    let mut list = Vec::new();
    document.fields(&["a"], |document, key| {
        if key == "a" {
            list = document.list(|element| element.parse())?;
        }
        Ok(())
    })?;
    document.end().map(|()| list)
}

/// The same by serde_json alone.
fn whole(text: &str) -> Result<Vec<Vec<i64>>> {
    #[derive(Deserialize)]
    struct File {
        a: Vec<Vec<i64>>,
    }
    parse(text.as_bytes(), "a test").map(|file: File| file.a)
}

#[test]
fn faults_have_the_words_and_the_place_that_they_have_in_a_whole_text() {
    for text in [
        "{\"b\": {\"c\": \"]\"},\n \"a\": [[1, 2],\n [], [3]] }",
        "{\"a\": [[1],\n [2] x]}",
        "{\"a\": [[1],\n [2,\n true]]}",
        r#"{"a": [[1],]}"#,
        r#"{"a": [[1],,[2]]}"#,
        r#"{"a": [[1]}"#,
        r#"{"a": [[1]],}"#,
        r#"{"a": [[1]] "b": 1}"#,
        r#"{"a" []}"#,
        r#"{a: []}"#,
        r#"{"a": 7}"#,
        r#"{"a": []} 7"#,
        r#"{"b": [1, 2}, "a": []}"#,
        r#"{"b": 1}"#,
    ] {
        let [ours, theirs] = [streamed(text, 1), whole(text)].map(|it| it.map_err(|error| error.to_string()));
        match text {
            r#"{"b": 1}"# => assert!(ours.unwrap_err().contains("missing field `a`")),
            _ => assert_eq!(ours, theirs, "{text}"),
        }
    }
    assert!(streamed(r#"{"a": [], "a": []}"#, 1).unwrap_err().message().contains("duplicate field `a`"));
}

#[test]
fn a_text_that_is_cut_anywhere_says_so() {
    let text = "{\"b\": [true, \"x\\\"\"],\n \"a\": [[1, -20],\n [3]]}";
    for length in 1..text.len() {
        assert_eq!(streamed(&text[..length], 1), whole(&text[..length]), "{}", &text[..length]);
    }
}

#[test]
fn a_long_list_and_a_fault_in_it_are_the_same_on_any_number_of_threads() {
    let elements = (0..PIECE as i64).map(|at| json!([at, -at])).join(",\n");
    for text in [
        format!(r#"{{"a": [{elements}], "b": 1}}"#),
        format!(r#"{{"a": [{elements},]}}"#),
        format!(r#"{{"a": [{elements}, ["x"], {elements}, oops]}}"#),
        format!(r#"{{"a": [{elements}"#),
    ] {
        let expected = whole(&text);
        assert!(streamed(&text, 1) == expected && streamed(&text, 4) == expected, "{:?}", expected.err());
    }
}

#[test]
fn a_long_string_in_place_of_a_list_is_not_taken_for_a_cut() {
    let error = streamed(&format!(r#"{{"a": "{}"}}"#, "x".repeat(3 * STEP)), 1).unwrap_err().to_string();
    assert!(error.contains("column 7: ") && error.contains("string, expected a sequence"), "{error}");
}

#[test]
fn a_piece_may_end_with_the_last_comma() {
    let text = format!(r#"{{"a": [[1]{}, ]}}"#, " ".repeat(PIECE));
    assert_eq!(streamed(&text, 1), whole(&text));
}

#[test]
fn an_object_that_is_read_by_hand_has_the_faults_that_serde_finds() {
    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default)]
    struct Record {
        a: Option<Vec<i64>>,
        b: i64,
    }
    let by_hand = |text: &str| {
        let mut record = Record::default();
        let cursor = &mut Cursor::of_text(text);
        let read = fields!(cursor {
            "a" => cursor.elements(|it| it.whole().map(|it| record.a.get_or_insert_default().push(it)))?,
            "b" => record.b = cursor.whole()?,
        });
        read.map(|()| record).map_err(|fault| fault.error(text.as_bytes(), Position::default(), "a test"))
    };
    let sound = "{\"c\": \"x\", \"a\" : [1,\n -2], \"d\": [{}], \"\\u0062\": 12345678901}";
    let faulty = [r#"{"a": [1,]}"#, r#"{"a": [1 2]}"#, r#"{"b": 1,}"#, r#"{"b" 1}"#, "{1}", r#"{"b": 1.5}"#];
    for text in (1..=sound.len()).map(|length| &sound[..length]).chain(faulty) {
        assert_eq!(by_hand(text), parse(text.as_bytes(), "a test"), "{text}");
    }
    assert!(by_hand(r#"{"b": 1, "b": 2}"#).unwrap_err().message().contains("duplicate field `b`"));
}
