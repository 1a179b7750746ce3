//! A preview as its dialect declares it. The editors and the command line build their menus from this.

use std::collections::BTreeMap;

use ir::Op;
use ods::Trait;
use serde::{Deserialize, Serialize};
use syntax::{Item, TextRange, TextSize};

use crate::settings::Settings;

pub struct Preview {
    /// The name by which clients ask for it.
    pub id: &'static str,
    pub title: &'static str,
    /// Where it applies, as the end of "put the cursor in".
    pub place: &'static str,
    pub view: View,
    pub choices: &'static [&'static Choice],
    /// Whether it is offered with the cursor on this op. Asked on every move of the cursor, so it must be quick.
    pub applies: fn(&Op) -> bool,
    /// Whether it hides the other previews where it applies.
    pub is_exclusive: bool,
    /// Whether it is offered above this op, which has regions, if it applies there.
    pub has_lens: fn(&Op) -> bool,
    /// Whether the op can be shown alone, in [`Scope::Op`]. Asked of every op in sight, so it must be quick.
    pub shows_op: fn(&Op) -> bool,
    /// `None` if the op at the cursor has no such preview in this scope.
    pub subject: fn(&Op, Scope) -> Option<Previewed>,
    pub content: Content,
}

/// How a preview is best shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    /// Under the op that it is about.
    Inline,
    /// In a window of its own, since it is about a whole program.
    Beside,
    /// Beside too, and its report has a [`Timeline`].
    Timeline,
}

/// Something that the user may switch in a preview.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Choice {
    /// For a lowering, the name of the engine's option.
    pub id: &'static str,
    pub title: &'static str,
    pub values: &'static [ChoiceValue],
    /// Whether each value gets a lens and a code action of its own.
    #[serde(skip)]
    pub has_action_per_value: bool,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct ChoiceValue {
    pub id: &'static str,
    pub title: &'static str,
}

/// The ids of values, by the ids of their choices.
pub type Chosen = BTreeMap<&'static str, &'static str>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Op,
    /// The function, or what its dialect has in place of one.
    #[default]
    Function,
    /// All of the piece, or of the module that is lowered on its own.
    File,
}

/// For the previews in which the [`Scope`] makes a difference.
pub static SCOPE: Choice = Choice {
    id: "scope",
    title: "Scope",
    values: &[
        ChoiceValue { id: "op", title: "This op" },
        ChoiceValue { id: "function", title: "Whole function" },
        ChoiceValue { id: "file", title: "Whole file" },
    ],
    has_action_per_value: false,
};

/// For the previews of dialects that MLIR's own passes lower too.
pub static LOWERING: Choice = Choice {
    id: "lowering",
    title: "Lowering",
    values: &[ChoiceValue { id: "ours", title: "Ours" }, ChoiceValue { id: "upstream", title: "Upstream" }],
    has_action_per_value: false,
};

/// What a preview is of.
#[derive(Clone, Debug)]
pub struct Previewed {
    /// The op, or the piece, whose lines are shown.
    pub shown: Op,
    /// All that the preview depends on, along with whatever that refers to. An error there refuses it.
    pub items: Vec<Item>,
    /// The op that the engine takes out of the items and lowers alone. Errors elsewhere don't stop it.
    pub extracted: Option<Op>,
}

impl Previewed {
    pub fn all_of(op: Op) -> Self {
        Self { items: vec![op.item().clone()], shown: op, extracted: None }
    }

    /// The op at the cursor, the `whole` that it is part of, or its piece. A function is always lowered in full.
    pub fn in_function(op: &Op, whole: Op, scope: Scope) -> Self {
        match scope {
            Scope::Op => Self { shown: op.clone(), ..Self::all_of(function_of(op)) },
            Scope::Function => Self { shown: whole, ..Self::all_of(function_of(op)) },
            Scope::File => Self::all_of(Op::of(op.piece())),
        }
    }
}

/// The function that is this op or is around it, or else its piece.
pub fn function_of(op: &Op) -> Op {
    let mut outwards = std::iter::once(op.clone()).chain(op.enclosing());
    outwards.find(|outer| outer.has(Trait::Function)).unwrap_or_else(|| Op::of(op.piece()))
}

pub enum Content {
    /// The engine's stages on the way to a target.
    Lowered { target: EngineTarget, first_stage: FirstStage, late_refusal: LateRefusal },
    /// Text that the dialect writes itself.
    Own(fn(&Previewed, &Settings, &Chosen) -> Result<Report, Refusal>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineTarget {
    LlvmIr,
    SpirvAsm,
    /// The passes that the user gives, or those of the RUN line at the cursor.
    Pipeline,
}

/// The stage that is shown when a preview opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FirstStage {
    EnginesDefault,
    Last,
}

/// What becomes of a refusal that comes after some stages are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LateRefusal {
    ShownFirst,
    /// The stages so far are worth seeing, so it waits behind them.
    ShownLast,
    /// The first stage is all that the preview promises.
    Dropped,
}

#[derive(Debug)]
pub struct Report {
    pub name: &'static str,
    pub text: String,
    /// The grammar that colours the text, in an editor that has it.
    pub syntax: Option<&'static str>,
    /// Lines of the text, from 0 and in order, each with a place in an op that it comes from.
    pub origins: Vec<(u32, TextSize)>,
    pub timeline: Option<Timeline>,
}

#[derive(Debug)]
pub struct Refusal {
    pub message: String,
    pub range: TextRange,
    /// Whether the text has errors, rather than being unsupported.
    pub is_broken: bool,
}

/// Processes side by side, as data for a picture.
#[derive(Clone, Debug)]
pub struct Timeline {
    pub ranks: usize,
    /// Such as `With 2 ranks: deadlock`.
    pub summary: String,
    /// Sorted by row, then by rank.
    pub events: Vec<TimelineEvent>,
    /// The indices in `events` of each matched send, and of the receive or the wait where it arrives. That is never
    /// in an earlier row.
    pub messages: Vec<(usize, usize)>,
    /// Sorted, and apart from each other.
    pub folds: Vec<Fold>,
    pub gaps: Vec<Gap>,
    /// The findings' stories, and what is left out.
    pub notes: Vec<String>,
    /// Whether all that every rank does is known and shown.
    pub is_complete: bool,
}

/// Rows that are shown once and happen several times running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Fold {
    pub row: usize,
    pub rows: usize,
    pub times: usize,
}

/// Time steps that are left out just before a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Gap {
    pub row: usize,
    pub steps: usize,
}

#[derive(Clone, Debug)]
pub struct TimelineEvent {
    pub rank: usize,
    /// The time step. A rank has at most one event in a row, and the members of a collective share one.
    pub row: usize,
    pub kind: EventKind,
    pub label: String,
    /// The op's name.
    pub range: TextRange,
    pub is_stuck: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    Send,
    Recv,
    Collective,
    Other,
}
