//! A dialect that no other code knows. One `impl Dialect` and a place in the list give it every feature.

use analysis::{Analysis, Config};
use ir::Op;
use ods::{OpDef, Slot, Table};
use rules::editing::{OpHints, Rewrite};
use rules::preview::{Choice, ChoiceValue, Chosen, Content, Preview, Previewed, Report, Scope, View, function_of};
use rules::{Check, Context, Dialect, Dialects, Reach, Rule};
use syntax::{TextSize, Tree};

use crate::fixture::{NoMlir, edited};
use crate::{actions, code_lens, completion, hover, previews};

struct Toy;

rules::rule! {
    /// A swap of a value with itself.
    static IDLE_SWAP = Warning "toy-idle-swap";
}

static VOICE: Choice = Choice {
    id: "voice",
    title: "Voice",
    values: &[ChoiceValue { id: "soft", title: "Soft" }, ChoiceValue { id: "loud", title: "Loud" }],
    has_action_per_value: false,
};

static PREVIEWS: &[Preview] = &[Preview {
    id: "toy-story",
    title: "Toy story",
    place: "a function with a swap",
    view: View::Inline,
    choices: &[&VOICE],
    applies: |op| first_swap(&function_of(op)).is_some(),
    is_exclusive: false,
    has_lens: |op| op.has(ods::Trait::Function),
    shows_op: |_| false,
    subject: |op, _| first_swap(&function_of(op)).map(Previewed::all_of),
    content: Content::Own(|subject, _, chosen| {
        let end = if chosen.get("voice") == Some(&"loud") { "!" } else { "." };
        let text = format!("{} trade places{end}\n", operands(&subject.shown).join(" and "));
        Ok(Report {
            name: "story",
            text,
            syntax: None,
            origins: vec![(0, subject.shown.range().start())],
            timeline: None,
        })
    }),
}];

impl Dialect for Toy {
    fn declare(&self, table: &mut Table) {
        let swap = OpDef::declare("toy.swap", "the toy").summary("Exchanges two buffers");
        let swap = swap.operand(Slot::any("left", "a buffer")).operand(Slot::any("right", "a buffer"));
        table.ops.add("toy.swap", swap.format("$left `with` $right attr-dict `:` type($left) `,` type($right)"));
    }

    fn rules(&self) -> &'static [&'static Rule] {
        static RULES: &[&Rule] = &[&IDLE_SWAP];
        RULES
    }

    fn checks(&self) -> &'static [Check] {
        &[Check { on: "toy.swap", reach: Reach::Op, run: check_swap }]
    }

    fn op_hints(&self, name: &str) -> Option<OpHints> {
        (name == "toy.swap")
            .then_some(OpHints { snippet: Some(" ${1:%left} with ${2:%right} : $3, $3"), ..OpHints::NONE })
    }

    fn describe_op(&self, op: &Op) -> Option<String> {
        (op.name() == "toy.swap").then(|| format!("Swaps `{}`.", operands(op).join("` and `")))
    }

    fn rewrites(&self, op: &Op, _: TextSize) -> Vec<Rewrite> {
        let range = op.range();
        let removal = Rewrite::deferred("Remove the swap", move || Ok(vec![(range, String::new())]));
        (op.name() == "toy.swap").then_some(removal).into_iter().collect()
    }

    fn previews(&self) -> &'static [Preview] {
        PREVIEWS
    }
}

fn operands(op: &Op) -> Vec<String> {
    op.read().operands.iter().map(|operand| operand.token.text.into()).collect()
}

fn first_swap(function: &Op) -> Option<Op> {
    function.ops_in(0).find(|op| op.name() == "toy.swap")
}

fn check_swap(cx: &mut Context<'_>, op: &Op) {
    if matches!(&operands(op)[..], [left, right] if left == right) {
        cx.report(&IDLE_SWAP, op.name_range(), "this swaps a buffer with itself");
    }
}

const PROGRAM: &str = "func.func @f(%a: memref<f32>, %b: memref<f32>) {
  toy.swap %a with %b : memref<f32>, memref<f32>
  mpi.init
  return
}";

/// The text in a language of the built-in dialects and the toy, and a place in the name of its first toy op.
fn parse(text: &str) -> (Tree, TextSize) {
    static LANGUAGE: std::sync::OnceLock<&ir::Language> = std::sync::OnceLock::new();
    let language = LANGUAGE.get_or_init(|| Dialects::language(Table::upstream(), &[dialects::ALL, &[&Toy]].concat()));
    (analysis::parse(language, text), syntax::size(text.find("toy.sw").unwrap() + "toy.sw".len()))
}

#[test]
fn its_op_is_read_by_its_format() {
    let (tree, offset) = parse(PROGRAM);
    let op = Op::of(&tree.item_at(offset));
    assert!(op.read().fits);
    assert_eq!(op.read().operands.iter().map(|operand| operand.name).collect::<Vec<_>>(), ["left", "right"]);
}

#[test]
fn its_rule_fires() {
    let fires = |text: &str| {
        let diagnostics = Analysis::complete(parse(text).0, Config::default(), &NoMlir);
        diagnostics.iter().any(|diagnostic| diagnostic.rule.code == "toy-idle-swap")
    };
    assert!(fires(&PROGRAM.replace("with %b", "with %a")) && !fires(PROGRAM));
}

#[test]
fn its_op_has_a_hover_and_a_completion() {
    let (tree, offset) = parse(PROGRAM);
    let shown = hover::hover(&tree, offset, &[], &NoMlir).unwrap().contents.to_markdown();
    assert!(shown.contains("Exchanges two buffers") && shown.contains("Swaps `%a` and `%b`."), "{shown}");
    let (tree, offset) = parse("toy.sw");
    let first = completion::complete(&tree, offset).items.remove(0);
    assert_eq!(first.snippet.unwrap(), "toy.swap ${1:%left} with ${2:%right} : $3, $3");
}

#[test]
fn its_rewrite_is_offered() {
    let (tree, offset) = parse(PROGRAM);
    let fix = actions::build(&tree, actions::rewrites(&tree, offset).remove(0)).unwrap();
    assert_eq!(fix.title, "Remove the swap");
    assert!(!edited(&tree, fix.edits).contains("toy.swap"));
}

#[test]
fn its_preview_stands_beside_the_others() {
    let (tree, offset) = parse(PROGRAM);
    let ids = |previews: &[&Preview]| previews.iter().map(|preview| preview.id).collect::<Vec<_>>();
    assert_eq!(ids(&previews::offered_at(&tree, offset)), ["mpi", "mpi-timeline", "toy-story"]);
    assert_eq!(ids(&code_lens::lenses(&tree)[0].previews), ["mpi", "mpi-timeline", "toy-story"]);

    let language = ir::Language::of(&tree);
    let preview = previews::named(language, "toy-story").unwrap();
    let chosen: Chosen = [previews::choose(language, "voice", "loud").unwrap()].into();
    let subject = previews::subject(&tree, offset, preview, Scope::Function).unwrap();
    let Content::Own(report) = preview.content else { panic!("the toy writes its own text") };
    assert_eq!(report(&subject, &Default::default(), &chosen).unwrap().text, "%a and %b trade places!\n");
}
