//! The value of `--format`.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue};
use clap::{Arg, Command};

use crate::formats;

/// Help and completions list the formats. An error only suggests the nearest, since there are too many to read.
#[derive(Clone)]
pub struct FormatName;

impl TypedValueParser for FormatName {
    type Value = String;

    fn parse_ref(
        &self,
        command: &Command,
        argument: Option<&Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        PossibleValuesParser::new(formats::names()).parse_ref(command, argument, value).map_err(
            |mut error| {
                error.insert(ContextKind::ValidValue, ContextValue::None);
                error
            },
        )
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(formats::names().map(PossibleValue::new)))
    }
}
