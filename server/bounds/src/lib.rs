//! Finds the indices and views of host code that are certainly out of bounds. Kernels are left to `gpu`.
//!
//! Each function is run from unknown arguments, with integers as polynomials over what is unknown (`number`). A short
//! loop runs in full, and of any other the iterations at its ends. Where a condition is unknown, both ways are
//! taken, and whatever that condition may be guarding is no longer reported (`doubt`).

mod control;
mod doubt;
mod fault;
mod functions;
mod loops;
mod machine;
mod memory;
mod number;
#[cfg(test)]
mod tests;
mod views;

use rules::{Check, Context, Dialect, Reach, Rule};

pub struct Bounds;

impl Dialect for Bounds {
    fn rules(&self) -> &'static [&'static Rule] {
        static RULES: &[&Rule] = &[&fault::OUT_OF_BOUNDS];
        RULES
    }

    fn checks(&self) -> &'static [Check] {
        &[Check { on: "", reach: Reach::Piece, run: check_piece }]
    }
}

fn check_piece(cx: &mut Context<'_>, piece: &ir::Op) {
    for function in functions::worth_running(piece) {
        cx.analyze(&function.clone(), [], move |cx| {
            let found = machine::run(&function, &|| cx.is_cancelled());
            found.into_iter().for_each(|finding| _ = cx.add(finding));
        });
    }
}

#[cfg(test)]
rules::test_with!(Bounds);
