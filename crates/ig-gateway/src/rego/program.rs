//! Loads a policy, and finds every mistake that does not depend on a call.

use std::collections::HashSet;
use std::{num::NonZero, panic, sync::Arc};

use anyhow::Context;
use regorus::unstable::{Expr, Module, Ref, Span};
use regorus::{Engine, PolicyLengthConfig, Value, utils::get_path_string};

use super::builtins::Builtin;
use super::error::{FILE, RegoError};
use super::{negation, number::Fractions, syntax};

const PACKAGE: &str = "data.intentgate.policy";
const DECISION: &str = "data.intentgate.policy.decision";

/// regorus evaluates only whole rules, so one that is written field by field needs a go-between.
const ASSEMBLER: &str = "package assembled\ndecision := data.intentgate.policy.decision";
const ASSEMBLED_DECISION: &str = "data.assembled.decision";

pub(super) struct Program {
    /// Prepared, so that a clone is ready to run.
    pub(super) engine: Engine,
    pub(super) entry_point: &'static str,
    /// The builtins that the policy calls.
    pub(super) builtins: Vec<Builtin>,
    /// The fractions that are written in the policy.
    pub(super) fractions: Fractions,
    /// Its strings and field names.
    texts: HashSet<Arc<str>>,
}

impl Program {
    pub(super) fn load(source: &str) -> Result<Self, RegoError> {
        let crashed = |_| Err(RegoError { line: None, problem: "the parser crashed".into() });
        panic::catch_unwind(|| Self::parse_and_check(source)).unwrap_or_else(crashed)
    }

    pub(super) fn has_text(&self, text: &str) -> bool {
        self.texts.contains(text)
    }

    fn parse_and_check(source: &str) -> Result<Self, RegoError> {
        let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        // Mistakes are looked for in the text as its author wrote it.
        let (mut engine, module) = parse(&source).map_err(RegoError::from_report)?;
        let mut program = Self {
            engine: Engine::new(),
            entry_point: DECISION,
            builtins: Vec::new(),
            fractions: Fractions::default(),
            texts: HashSet::new(),
        };
        program.survey(&module)?;
        prepare(&mut engine).map_err(RegoError::from_report)?;

        let rewritten = negation::rewrite(&source, &module).unwrap_or_default();
        (program.engine, _) = parse(&rewritten).map_err(RegoError::from_report)?;
        program.entry_point = prepare(&mut program.engine).map_err(RegoError::from_report)?;
        Ok(program)
    }

    fn survey(&mut self, module: &Module) -> Result<(), RegoError> {
        let own_functions = own_functions(module);
        for expression in syntax::expressions(module) {
            match expression {
                Expr::String { value: Value::String(text), .. }
                | Expr::RawString { value: Value::String(text), .. }
                | Expr::RefDot { field: (_, Value::String(text)), .. } => {
                    self.texts.insert(Arc::clone(text));
                }
                Expr::Number { span, value, .. } => {
                    let exact = self.fractions.read(span.text(), &[]);
                    if exact.as_ref() != Ok(value) {
                        return Err(RegoError::at(span, "this number cannot be held exactly"));
                    }
                }
                Expr::Call { fcn, params, .. } => {
                    let name = get_path_string(fcn, None).map_err(RegoError::from_report)?;
                    if name != "print" && !own_functions.contains(&name) {
                        self.use_builtin(&name, params.len(), fcn.span())?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn use_builtin(&mut self, name: &str, arguments: usize, at: &Span) -> Result<(), RegoError> {
        let unknown = || RegoError::at(at, format!("the function `{name}` is not available"));
        let builtin = Builtin::named(name, at).ok_or_else(unknown)?;
        // One more argument receives the result.
        let arity = usize::from(builtin.arity);
        if arguments != arity && arguments != arity + 1 {
            let problem = format!("`{name}` takes {arity} argument(s), not {arguments}");
            return Err(RegoError::at(at, problem));
        }
        if !self.builtins.iter().any(|known| known.name == name) {
            self.builtins.push(builtin);
        }
        Ok(())
    }
}

fn parse(source: &str) -> anyhow::Result<(Engine, Ref<Module>)> {
    let mut engine = Engine::new();
    // Otherwise `print` writes to standard error. What is gathered is never read.
    engine.set_gather_prints(true);
    engine.set_strict_builtin_errors(true);
    let any_width = PolicyLengthConfig { max_col: NonZero::<u32>::MAX, ..Default::default() };
    engine.set_policy_length_config(any_width);

    let package = engine.add_policy(FILE.into(), source.into())?;
    let module = engine.get_modules().first().cloned().context("the policy is empty")?;
    if package != PACKAGE {
        return Err(module.package.span.error("the package must be `intentgate.policy`"));
    }
    Ok((engine, module))
}

/// Does the analysis that each clone would otherwise repeat, and returns the rule to evaluate.
fn prepare(engine: &mut Engine) -> anyhow::Result<&'static str> {
    let has_decision = engine.has_declared_rule_rooted_at(FILE, "decision")?;
    anyhow::ensure!(has_decision, "there is no rule named `decision`");
    let mut entry_point = DECISION;
    if engine.clone().compile_with_entrypoint(&DECISION.into()).is_err() {
        engine.add_policy("assembler".into(), ASSEMBLER.into())?;
        entry_point = ASSEMBLED_DECISION;
    }
    // The compiled policy is of no use, since it ignores the engine's timer.
    engine.compile_with_entrypoint(&entry_point.into())?;
    Ok(entry_point)
}

/// Every name by which the module's own functions can be called.
fn own_functions(module: &Module) -> HashSet<String> {
    let mut names = HashSet::new();
    for function in module.policy.iter().filter_map(|rule| syntax::function_name(rule)) {
        let Ok(name) = get_path_string(function, None) else { continue };
        let full_name = format!("{PACKAGE}.{name}");
        let imported = module.imports.iter().filter_map(|import| {
            let path = get_path_string(&import.refr, None).ok()?;
            let alias = import.r#as.as_ref().map(Span::text).or(path.rsplit('.').next())?;
            Some([alias, full_name.strip_prefix(&path)?].concat())
        });
        names.extend(imported);
        names.extend([name, full_name]);
    }
    names
}
