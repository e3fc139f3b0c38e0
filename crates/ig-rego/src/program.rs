//! Loads a policy, and finds every mistake that does not depend on a call.

use std::collections::BTreeMap;
use std::{num::NonZero, panic};

use regorus::unstable::{Module, Parser, Source};

use crate::builtins::Literals;
use crate::compile::{self, Compiled};
use crate::error::{FILE, RegoError};
use crate::plan::{Rule, RuleId};

pub(crate) struct Program {
    pub(crate) rules: Vec<Rule>,
    pub(crate) names: BTreeMap<RuleId, String>,
    pub(crate) decision: RuleId,
    pub(crate) literals: Literals,
}

impl Program {
    pub(crate) fn load(source: &str) -> Result<Self, RegoError> {
        let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let crashed = |_| RegoError { line: None, problem: "the parser crashed".into() };
        let module = panic::catch_unwind(|| parse(source)).map_err(crashed)??;

        let mut literals = Literals::default();
        let Compiled { rules, names, decision } = compile::compile(&module, &mut literals)?;
        Ok(Self { rules, names, decision, literals })
    }
}

fn parse(text: String) -> Result<Module, RegoError> {
    let source = Source::from_contents(FILE.into(), text).map_err(RegoError::from_report)?;
    let mut parser = Parser::new(&source).map_err(RegoError::from_report)?;
    parser.set_max_col(NonZero::<u32>::MAX);
    parser.enable_rego_v1().map_err(RegoError::from_report)?;
    parser.parse().map_err(RegoError::from_report)
}
