//! Conditions. The `cel` crate parses them; they are checked and lowered here to a tree that runs on
//! borrowed facts, with patterns compiled once, a reason for every unknown and a count of its cost.

mod calls;
mod check;
mod eval;
mod fact_functions;
pub mod functions;
mod named;
mod operators;
mod patterns;
mod syntax;
mod template;

use std::cmp::Ordering;
use std::sync::Arc;

pub use check::{Checker, Shared};
pub use eval::{Evaluator, decide};
pub use patterns::Pattern;
pub use template::Template;

pub use crate::values::Value;
use crate::values::{Eval, Field, JsonRef, Shape, Type};

/// The variables of a rule with `each` come first. Those of loops follow them.
pub const FILE_VARIABLE: usize = 0;
pub const LINE_VARIABLE: usize = 1;

/// A checked expression.
#[derive(Debug, Clone)]
pub struct Expr {
    pub op: Op,
    /// As written, on one line.
    pub text: String,
    /// The variables that it reads and does not bind, a bit for each.
    pub free_variables: u64,
    /// Where its value is kept, if it is the same for every file and line.
    slot: Option<usize>,
}

#[derive(Debug, Clone)]
pub enum Op {
    Literal(serde_json::Value),
    List(Vec<Expr>),
    /// A top-level fact.
    Root(&'static Field),
    /// `facts.NAME`.
    Extra(String),
    /// `suites.NAME`.
    Suite(String),
    /// `suites.NAME.coverage`.
    SuiteCoverage(String),
    /// `conditions.NAME`.
    Named(Arc<Expr>),
    /// By its position among those in scope.
    Variable(usize),
    Field(Box<Expr>, &'static Field),
    /// `collection[key]`.
    Index(Box<[Expr; 2]>),
    Not(Box<Expr>),
    /// `||` if true decides it, `&&` if false does.
    Logic {
        decider: bool,
        terms: Vec<Expr>,
    },
    /// `test ? then : otherwise`.
    Choose(Box<[Expr; 3]>),
    Compare(Comparison, Box<[Expr; 2]>),
    /// `item in collection`.
    In(Box<[Expr; 2]>),
    /// The sign is one of `+ - * / %`.
    Arithmetic(char, Box<[Expr; 2]>),
    Call {
        function: &'static functions::Function,
        /// The receiver comes first. A pattern is not among them.
        arguments: Vec<Expr>,
        pattern: Pattern,
    },
    Loop(Box<Loop>),
}

/// One of CEL's macros, such as `range.exists(variable, test)` or `range.map(variable, transform)`.
#[derive(Debug, Clone)]
pub struct Loop {
    pub kind: LoopKind,
    pub range: Expr,
    /// Its position among the variables in scope.
    pub variable: usize,
    pub test: Option<Expr>,
    pub transform: Option<Expr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LoopKind {
    /// `exists` if true decides it, `all` if false does.
    Quantify {
        decider: bool,
    },
    ExistsOne,
    /// `filter` and `map`.
    Collect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    pub fn is_order(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }
}

impl Expr {
    pub fn literal(&self) -> Option<&serde_json::Value> {
        if let Op::Literal(value) = &self.op { Some(value) } else { None }
    }

    /// The fact or function that it ends in, by its name in the manual.
    pub fn name(&self) -> &'static str {
        match &self.op {
            Op::Root(field) | Op::Field(_, field) => field.path(),
            Op::Call { function, .. } => function.path,
            _ => "",
        }
    }

    /// Whether it reads a variable from outside itself, such as `file` or `line`.
    pub fn reads_variables(&self) -> bool {
        self.free_variables != 0
    }

    /// Whether it reads no fact and no variable.
    pub fn is_constant(&self) -> bool {
        match &self.op {
            Op::Root(_) | Op::Extra(_) | Op::Suite(_) | Op::SuiteCoverage(_) | Op::Variable(_) => false,
            op => op.operands().into_iter().all(Self::is_constant),
        }
    }
}

impl Op {
    /// The expressions that it is made of.
    pub fn operands(&self) -> Vec<&Expr> {
        match self {
            Self::Literal(_) | Self::Root(_) | Self::Variable(_) => Vec::new(),
            Self::Extra(_) | Self::Suite(_) | Self::SuiteCoverage(_) => Vec::new(),
            Self::Named(condition) => vec![condition],
            Self::List(all) | Self::Logic { terms: all, .. } | Self::Call { arguments: all, .. } => {
                all.iter().collect()
            }
            Self::Field(one, _) | Self::Not(one) => vec![one],
            Self::Index(two) | Self::Compare(_, two) | Self::In(two) | Self::Arithmetic(_, two) => two.iter().collect(),
            Self::Choose(three) => three.iter().collect(),
            Self::Loop(repeated) => {
                let Loop { range, test, transform, .. } = &**repeated;
                [range].into_iter().chain(test).chain(transform).collect()
            }
        }
    }
}
