//! The lowering of MPI calls, and the timeline of a program.

use ir::Op;
use ods::Trait;
use rules::preview::{
    Choice, ChoiceValue, Chosen, Content, EngineTarget, FirstStage, LOWERING, LateRefusal, Preview, Previewed, Refusal,
    Report, SCOPE, Scope, View, function_of,
};
use rules::settings::{Given, Settings};

use crate::protocol::{self, timeline};

/// How many ops of a function are searched for an MPI call when the cursor is not on one.
const MAX_SEARCHED_OPS: usize = 2000;

static LIBRARY: Choice = Choice {
    id: "mpi",
    title: "MPI library",
    values: &[
        ChoiceValue { id: "mpich", title: "MPICH" },
        ChoiceValue { id: "openmpi", title: "Open MPI" },
        ChoiceValue { id: "standard", title: "Standard ABI" },
    ],
    has_action_per_value: false,
};

static RANKS: Choice = Choice {
    id: "ranks",
    title: "Ranks",
    values: &[
        ChoiceValue { id: "auto", title: "Automatic" },
        ChoiceValue { id: "1", title: "1 rank" },
        ChoiceValue { id: "2", title: "2 ranks" },
        ChoiceValue { id: "3", title: "3 ranks" },
        ChoiceValue { id: "4", title: "4 ranks" },
        ChoiceValue { id: "5", title: "5 ranks" },
        ChoiceValue { id: "6", title: "6 ranks" },
        ChoiceValue { id: "7", title: "7 ranks" },
        ChoiceValue { id: "8", title: "8 ranks" },
        ChoiceValue { id: "12", title: "12 ranks" },
        ChoiceValue { id: "16", title: "16 ranks" },
    ],
    has_action_per_value: false,
};

const TO_LLVM: Preview = Preview {
    id: "mpi",
    title: "MPI to LLVM",
    place: "a function with MPI calls",
    view: View::Inline,
    choices: &[&LIBRARY, &LOWERING, &SCOPE],
    applies: is_near_call,
    is_exclusive: false,
    has_lens: |op| op.has(Trait::Function),
    shows_op: is_call,
    subject: |op, scope| {
        (scope != Scope::Op || is_call(op)).then(|| Previewed::in_function(op, function_of(op), scope))
    },
    content: Content::Lowered {
        target: EngineTarget::LlvmIr,
        first_stage: FirstStage::EnginesDefault,
        late_refusal: LateRefusal::ShownLast,
    },
};

pub static ALL: &[Preview] = &[
    TO_LLVM,
    Preview {
        id: "mpi-timeline",
        title: "MPI timeline",
        view: View::Timeline,
        choices: &[&RANKS],
        shows_op: |_| false,
        subject: |op, scope| (scope != Scope::Op).then(|| program_around(op)),
        content: Content::Own(report),
        ..TO_LLVM
    },
];

/// One that is half typed counts, so that its preview says that it is broken.
fn is_call(op: &Op) -> bool {
    op.name().starts_with("mpi.")
}

/// Whether the op is a call, or its function has one.
fn is_near_call(op: &Op) -> bool {
    let (mut found, mut budget) = (is_call(op), MAX_SEARCHED_OPS);
    let function = function_of(op);
    let mut regions: Vec<_> = function.regions().filter(|_| function.is_op()).collect();
    while let Some(region) = regions.pop().filter(|_| !found) {
        for op in region.ops().take(budget).map(|item| Op::of(&item)) {
            (found, budget) = (found || is_call(&op), budget - 1);
            regions.extend(op.regions().filter(|_| !op.has(Trait::IsolatedFromAbove)));
        }
    }
    found
}

/// An error may be what keeps the function at the cursor out of a program, or keeps any program from being found.
fn program_around(op: &Op) -> Previewed {
    let function = function_of(op);
    let Some(main) = protocol::main_around(op) else {
        return Previewed { shown: function, ..Previewed::all_of(Op::of(op.piece())) };
    };
    let mut subject = Previewed::all_of(main);
    subject.items.extend((function.is_op() && function != subject.shown).then(|| function.item().clone()));
    subject
}

fn report(subject: &Previewed, settings: &Settings, chosen: &Chosen) -> Result<Report, Refusal> {
    let ranks = chosen.get(RANKS.id).and_then(|ranks| ranks.parse().ok()).map_or(settings.ranks.clone(), Given::Flag);
    let timeline = timeline::of(&subject.shown, &Settings { ranks, ..settings.clone() }).map_err(|reason| Refusal {
        message: reason.into(),
        range: subject.shown.name_range(),
        is_broken: false,
    })?;
    let (text, origins) = timeline::text(&timeline);
    Ok(Report { name: "timeline", text, syntax: None, origins, timeline: Some(timeline) })
}
