//! The few words that tell a function from the others of its name.

use foldhash::HashMap;
use itertools::Itertools;

use super::identity::NONE;
use super::{Kind, Symbols};
use crate::model::{FunctionId, StackId, Stacks};
use crate::text::shorten::{file_name, path_end};

impl Symbols {
    /// `None` for a function that has no namesake. Otherwise its module or its file, such as `db.py`; and for a row
    /// that lost its name, a number and its nearest named caller.
    pub fn qualifier(&self, function: FunctionId) -> Option<&str> {
        let all = || self.namesakes.keys().flat_map(|&name| self.qualify(name)).collect();
        self.qualifiers.get_or_init(all).get(&function).map(String::as_str)
    }

    /// The nearest named caller of a row that lost its name.
    pub fn named_caller(&self, function: FunctionId) -> Option<&str> {
        self.named_callers.get(&function).map(|&name| self.strings.get(name))
    }

    /// Notes the nearest named caller of each row that lost its name.
    pub(in crate::model) fn place_lost_rows(&mut self, stacks: &Stacks) {
        if self.functions().all(|function| self.kind(function) != Kind::Lost) {
            return;
        }
        let mut names = vec![NONE; stacks.count()];
        for stack in stacks.ids().filter(|&stack| stack != StackId::ROOT) {
            let function = self.function_of(stacks.frame(stack));
            let above = names[stacks.parent(stack).index()];
            let is_lost = self.kind(function) == Kind::Lost;
            names[stack.index()] =
                if is_lost { above } else { self.functions[function.index()].identity.name };
            if is_lost && above != NONE {
                self.named_callers.entry(function).or_insert(above);
            }
        }
    }

    fn qualify(&self, name: u32) -> HashMap<FunctionId, String> {
        let (lost, named): (Vec<_>, Vec<_>) =
            self.with_name(name).partition(|&id| self.kind(id) == Kind::Lost);
        let numbered =
            lost.into_iter().zip(1..).map(|(function, number)| match self.named_caller(function) {
                Some(caller) => {
                    (function, format!("#{number} under {}", crate::text::shorten::short_name(caller)))
                }
                None => (function, format!("#{number}")),
            });
        let mut qualifiers: HashMap<_, _> = numbered.collect();
        // From the shortest to the longest, each given a module and a file. A function takes the first that is its alone.
        let forms: [fn(&str, &str) -> String; 6] = [
            |module, _| file_name(module).into(),
            |_, file| file_name(file).into(),
            |_, file| path_end(file, 2).into(),
            |module, _| path_end(module, 2).into(),
            |module, file| format!("{} {}", file_name(module), file_name(file)).trim().into(),
            |module, file| format!("{module} {file}").trim().into(),
        ];
        for form in forms {
            let text = |&id: &FunctionId| {
                form(self.module(id).unwrap_or_default(), self.file(id).unwrap_or_default())
            };
            for (text, functions) in named.iter().copied().into_group_map_by(text) {
                if let ([function], false) = (&functions[..], text.is_empty()) {
                    qualifiers.entry(*function).or_insert(text);
                }
            }
        }
        qualifiers
    }
}
