//! Flags that are made from the library's definitions of its options.

use std::marker::PhantomData;

use clap::builder::PossibleValuesParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use subspan::choices::{Choices, Field};
use subspan::{Finding, Options, Settings};

use crate::usage;

/// Some of the fields of a struct of options, under one heading of the help.
pub trait Section {
    type Of: Choices;
    const HEADING: &str;
    /// Whether the defaults hold in every command that has this section.
    const SHOWS_DEFAULTS: bool = true;

    fn has(name: &str) -> bool;
}

pub struct Pictures;

impl Section for Pictures {
    type Of = Settings;
    const HEADING: &str = "Pictures";
    const SHOWS_DEFAULTS: bool = false;

    fn has(_: &str) -> bool {
        true
    }
}

pub struct Papers;

impl Section for Papers {
    type Of = Options;
    const HEADING: &str = "The papers' methods";

    fn has(name: &str) -> bool {
        ["kernel", "rank", "center"].contains(&name)
    }
}

pub struct Asking;

impl Section for Asking {
    type Of = Options;
    const HEADING: &str = "Asking";

    fn has(name: &str) -> bool {
        !Papers::has(name)
    }
}

pub struct Searching;

impl Section for Searching {
    type Of = Finding;
    const HEADING: &str = "Searching";

    fn has(_: &str) -> bool {
        true
    }
}

pub struct Watching;

impl Section for Watching {
    type Of = Options;
    const HEADING: &str = "Asking";

    fn has(name: &str) -> bool {
        ["false_accept", "slack", "exhaustive"].contains(&name)
    }
}

pub struct Calibrating;

impl Section for Calibrating {
    type Of = Options;
    const HEADING: &str = "As identify will be asked";

    fn has(name: &str) -> bool {
        ["method", "slack", "exhaustive"].contains(&name)
    }
}

/// The flags of one section that the user gave.
pub struct Flags<S>(Vec<(&'static str, String)>, PhantomData<S>);

impl<S: Section> Flags<S> {
    /// `base`, with whatever was given in its place.
    pub fn over(&self, base: S::Of) -> anyhow::Result<S::Of> {
        base.with(self.0.clone()).map_err(usage)
    }
}

fn flag(field: &Field, default: Option<String>) -> Arg {
    let long = field.name.replace('_', "-");
    let british = long.contains("center").then(|| long.replace("center", "centre"));
    let flag = Arg::new(field.name).long(long).aliases(british).help(field.help);
    if field.value_name.is_empty() {
        return flag.action(ArgAction::SetTrue);
    }
    let flag =
        flag.value_name(field.value_name).default_values(default.filter(|text| !text.is_empty()));
    if field.values.is_empty() {
        flag
    } else {
        flag.value_parser(PossibleValuesParser::new(field.values))
    }
}

impl<S: Section> Args for Flags<S> {
    fn augment_args(command: Command) -> Command {
        let fields = S::Of::FIELDS.iter().zip(S::Of::default().texts());
        let own = fields.filter(|(field, _)| S::has(field.name));
        command.args(own.map(|(field, default)| {
            flag(field, S::SHOWS_DEFAULTS.then_some(default)).help_heading(S::HEADING)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<S: Section> FromArgMatches for Flags<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let names = S::Of::FIELDS.iter().map(|field| field.name).filter(|name| S::has(name));
        let given =
            names.filter(|name| matches.value_source(name) == Some(ValueSource::CommandLine));
        let text =
            |name| Some((name, matches.get_raw(name)?.next()?.to_string_lossy().into_owned()));
        Ok(Self(given.filter_map(text).collect(), PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
