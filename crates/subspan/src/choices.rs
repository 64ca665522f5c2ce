//! Each option is defined once: its name, type, default and help.
//!
//! The command's flags, Python's keywords and a gallery file's settings are all made from that
//! definition, through [`Choices`]. A Rust program just uses the structs' fields.

use crate::error::{Error, Result};

/// A struct whose fields can be listed, and read and set as text.
pub trait Choices: Default {
    /// Every field, in order.
    const FIELDS: &[Field];

    /// Each field's value, in the order of [`FIELDS`](Self::FIELDS); empty for one that is not set.
    fn texts(&self) -> Vec<String>;

    /// Sets the field of this name.
    fn set(&mut self, name: &str, text: &str) -> Result<()>;

    /// A copy, with some fields set.
    fn with<N: AsRef<str>, T: AsRef<str>>(
        mut self,
        given: impl IntoIterator<Item = (N, T)>,
    ) -> Result<Self> {
        given.into_iter().try_for_each(|(name, text)| self.set(name.as_ref(), text.as_ref()))?;
        Ok(self)
    }
}

/// One option.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Its name in Rust and Python. The command spells it with hyphens.
    pub name: &'static str,
    /// One line on what it does.
    pub help: &'static str,
    /// What its value is called; empty for a switch.
    pub value_name: &'static str,
    /// Its values, if it has only a few.
    pub values: &'static [&'static str],
}

/// The type of a field that only `..Default::default()` can fill, which lets its struct grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Growing;

/// The type of an option.
pub(crate) trait Value: Sized {
    const VALUES: &'static [&'static str] = &[];

    fn parse(name: &'static str, text: &str) -> Result<Self>;
    fn text(&self) -> String;
}

macro_rules! plain_values {
    ($($type:ty: $allowed:literal),+) => {$(
        impl Value for $type {
            fn parse(name: &'static str, text: &str) -> Result<Self> {
                text.to_ascii_lowercase().parse().map_err(|_| Error::invalid(name, text, $allowed))
            }

            fn text(&self) -> String {
                self.to_string()
            }
        }
    )+};
}
plain_values!(bool: "true or false", usize: "a positive whole number", f64: "a number");

impl<T: Value> Value for Option<T> {
    fn parse(name: &'static str, text: &str) -> Result<Self> {
        T::parse(name, text).map(Some)
    }

    fn text(&self) -> String {
        self.as_ref().map_or(String::new(), T::text)
    }
}

/// Makes a type with `FromStr` and `Display` a [`Value`], and serialises it as its text.
macro_rules! textual {
    ($type:ty, [$($value:literal),*]) => {
        impl $crate::choices::Value for $type {
            const VALUES: &'static [&'static str] = &[$($value),*];

            fn parse(_: &'static str, text: &str) -> $crate::Result<Self> {
                text.parse()
            }

            fn text(&self) -> String {
                self.to_string()
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    };
}
pub(crate) use textual;

/// Defines a struct of options. Each field has one line of help, a default and the name of its value.
macro_rules! choices {
    (
        $(#[$meta:meta])*
        pub struct $name:ident {
            $(#[doc = $help:literal] $field:ident: $type:ty = $default:expr, $value_name:literal;)+
        }
    ) => {
        $(#[$meta])*
        #[derive(serde::Serialize)]
        pub struct $name {
            $(#[doc = $help] pub $field: $type,)+
            #[doc(hidden)]
            #[serde(skip)]
            pub growing: $crate::choices::Growing,
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)+ growing: $crate::choices::Growing }
            }
        }

        impl $crate::choices::Choices for $name {
            const FIELDS: &[$crate::choices::Field] = &[$($crate::choices::Field {
                name: stringify!($field),
                help: $help.trim_ascii(),
                value_name: $value_name,
                values: <$type as $crate::choices::Value>::VALUES,
            }),+];

            fn texts(&self) -> Vec<String> {
                vec![$($crate::choices::Value::text(&self.$field)),+]
            }

            fn set(&mut self, name: &str, text: &str) -> $crate::Result<()> {
                match name {
                    $(stringify!($field) => self.$field = $crate::choices::Value::parse(stringify!($field), text)?,)+
                    _ => {
                        let known = format!("one of {}", [$(stringify!($field)),+].join(", "));
                        return Err($crate::Error::invalid("the option", format!("{name:?}"), known));
                    }
                }
                Ok(())
            }
        }
    };
}
pub(crate) use choices;
