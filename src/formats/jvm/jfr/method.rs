//! The name, module and file of a method.

use super::constants::{Constants, Value};
use crate::model::{FileRole, FrameInfo, Kind, Result};

/// async-profiler gives native and kernel functions a descriptor that returns a class with no name, and puts their
/// library where the class would be.
const NATIVE_RETURN: &str = ")L;";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Method {
    name: String,
    module: String,
    /// A guess, since a recording has no file names.
    file: String,
    kind: Kind,
    /// Glue that the JVM generates, for lambdas and method handles.
    pub is_hidden: bool,
}

impl Method {
    /// `None` if the chunk lacks it.
    pub fn read<'a>(constants: &Constants<'a>, method: Value<'a>) -> Result<Option<Method>> {
        let [class, name, descriptor, hidden] =
            constants.fields(method, ["type", "name", "descriptor", "hidden"])?;
        let [class, package] = constants.fields(class, ["name", "package"])?;
        let [class, name, descriptor] =
            [constants.text(class)?, constants.text(name)?, constants.text(descriptor)?];
        if descriptor.ends_with(NATIVE_RETURN) {
            return Ok(Some(Method::native(&class, &name)));
        } else if name.is_empty() {
            return Ok(None);
        }
        Ok(Some(Method {
            name: format!("{}.{name}({})", class.replace('/', "."), parameters(&descriptor).join(", ")),
            module: constants.text(constants.path(package, &["module", "name"])?)?.into_owned(),
            file: class.split('$').next().map(|outer| format!("{outer}.java")).unwrap_or_default(),
            kind: Kind::Real,
            is_hidden: hidden.is_true(),
        }))
    }

    pub fn unknown() -> Method {
        Method { name: "[unknown]".into(), kind: Kind::Unknown, ..Method::default() }
    }

    fn native(library: &str, symbol: &str) -> Method {
        let (name, module, kind) = match symbol {
            // A class, such as the receiver of a virtual call.
            "" => (library.replace('/', "."), "", Kind::Real),
            // Code with no symbol is named by the path of its library.
            _ if symbol.starts_with('/') => ("[unknown]".into(), symbol, Kind::Unknown),
            _ if symbol == "unknown" || symbol.starts_with("0x") => (symbol.into(), library, Kind::Unknown),
            _ => (symbol.into(), library, Kind::Real),
        };
        Method { name, module: module.into(), kind, ..Method::default() }
    }

    /// The most bytes of text in one of its frames.
    pub fn size(&self) -> usize {
        self.name.len() + self.module.len() + self.file.len()
    }

    pub fn file(&self) -> &str {
        &self.file
    }

    pub fn frame(&self, line: u32, inlined: bool) -> FrameInfo<'_> {
        // Only code with line numbers comes from a source file.
        let file = if line == 0 { "" } else { &self.file };
        FrameInfo {
            name: &self.name,
            module: &self.module,
            file,
            line,
            address: 0,
            inlined,
            file_role: FileRole::Unstated,
            kind: self.kind,
        }
    }
}

/// `java/lang/String` as `java.lang.String`, and `[[B` as `byte[][]`.
pub fn class_name(name: &str) -> String {
    let element = name.trim_start_matches('[');
    let brackets = "[]".repeat(name.len() - element.len());
    match element.strip_prefix('L').and_then(|class| class.strip_suffix(';')) {
        _ if brackets.is_empty() => name.replace('/', "."),
        Some(class) => class.replace('/', ".") + &brackets,
        None => parameters(&format!("({name})")).concat(),
    }
}

/// The parameter types of a descriptor such as `([Ljava/lang/String;I)V`, without packages, as `jfr print` has them.
fn parameters(descriptor: &str) -> Vec<String> {
    let mut letters = descriptor.chars().skip(1).take_while(|&letter| letter != ')');
    let mut parameters = Vec::new();
    let mut dimensions = 0;
    while let Some(letter) = letters.next() {
        let class: String;
        let name = match letter {
            '[' => {
                dimensions += 1;
                continue;
            }
            'L' => {
                class = letters.by_ref().take_while(|&letter| letter != ';').collect();
                class.rsplit('/').next().unwrap_or_default()
            }
            'B' => "byte",
            'C' => "char",
            'D' => "double",
            'F' => "float",
            'I' => "int",
            'J' => "long",
            'S' => "short",
            'Z' => "boolean",
            _ => "?",
        };
        parameters.push(format!("{name}{}", "[]".repeat(std::mem::take(&mut dimensions))));
    }
    parameters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptors_become_simple_type_names() {
        let names = parameters("([[DLjava/util/Map$Entry;Z[LShop;)Ljava/lang/String;");
        assert_eq!(names, ["double[][]", "Map$Entry", "boolean", "Shop[]"]);
        assert!(parameters("()V").is_empty());
    }

    #[test]
    fn a_library_in_place_of_a_symbol_is_unknown_code() {
        let expected =
            FrameInfo { module: "/usr/lib/libz.so.1", ..FrameInfo::of_kind("[unknown]", Kind::Unknown) };
        assert_eq!(Method::native("", "/usr/lib/libz.so.1").frame(0, false), expected);
    }
}
