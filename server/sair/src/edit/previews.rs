//! A program as loops, as a schedule, and as LLVM IR.

use ir::Op;
use rules::preview::{
    Chosen, Content, EngineTarget, FirstStage, LateRefusal, Preview, Previewed, Refusal, Report, SCOPE, Scope, View,
};
use rules::settings::Settings;

use super::program_around;
use crate::read;

const LOOPS: Preview = Preview {
    id: "sair",
    title: "Sair to loops",
    place: "a Sair program",
    view: View::Inline,
    choices: &[&SCOPE],
    applies: |op| program_around(op).is_some(),
    is_exclusive: false,
    has_lens: |op| op.name() == "sair.program",
    shows_op: |op| op.enclosing().any(|outer| outer.name() == "sair.program"),
    subject: lowered_subject,
    content: Content::Lowered {
        target: EngineTarget::LlvmIr,
        first_stage: FirstStage::EnginesDefault,
        late_refusal: LateRefusal::Dropped,
    },
};

pub static PREVIEWS: &[Preview] = &[
    LOOPS,
    Preview {
        id: "sair-schedule",
        title: "Sair schedule",
        choices: &[],
        shows_op: |_| false,
        subject: |op, scope| lowered_subject(op, Scope::Function).filter(|_| scope != Scope::Op),
        content: Content::Own(schedule),
        ..LOOPS
    },
    Preview {
        id: "sair-llvm",
        title: "Sair to LLVM",
        content: Content::Lowered {
            target: EngineTarget::LlvmIr,
            first_stage: FirstStage::Last,
            late_refusal: LateRefusal::ShownFirst,
        },
        ..LOOPS
    },
];

fn lowered_subject(op: &Op, scope: Scope) -> Option<Previewed> {
    let program = program_around(op).filter(|program| scope != Scope::Op || program != op)?;
    Some(Previewed::in_function(op, program, scope))
}

fn schedule(subject: &Previewed, _: &Settings, _: &Chosen) -> Result<Report, Refusal> {
    let reading = read::program(&subject.shown);
    let plan = crate::plan(&reading).map_err(|fault| Refusal {
        range: fault.op.unwrap_or(fault.range),
        is_broken: crate::is_in_the_text(&fault),
        message: fault.message,
    })?;
    let lines = crate::schedule::schedule(&plan);
    Ok(Report {
        name: "schedule",
        syntax: Some("schedule"),
        text: lines.iter().flat_map(|line| [&line.text, "\n"]).collect(),
        origins: (0..).zip(&lines).map(|(number, line)| (number, line.origin.start())).collect(),
        timeline: None,
    })
}
