//! Typed row numbers of the profile's tables.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            /// The id of a table's row `index`. The builder keeps tables below 2^32 rows.
            pub const fn at(index: usize) -> Self {
                Self(index as u32)
            }

            /// The row number.
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A function: all frames of one name, module and defining file.
    FunctionId,
    /// A function with a module, a file and a line.
    FrameId,
    /// A node of the arena, which stands for the path from the root to it.
    StackId,
    /// A column of costs.
    MetricId,
    /// A set of labels, such as a thread with its process and its state.
    LabelsId,
}

impl StackId {
    /// The empty stack, which is the arena's root.
    pub const ROOT: Self = Self(0);
}

impl LabelsId {
    /// The empty set.
    pub const NONE: Self = Self(0);
}
