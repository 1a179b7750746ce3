//! Which storage buffer of Vulkan's each argument of a kernel is. No two share one.

use ir::Attr;
use itertools::Itertools;
use mlir::{Attribute, Op};
use syntax::tokenize;

use crate::attributes::elements;
use crate::printed;

/// A descriptor set, and a binding in it.
type Binding = (u32, u32);

#[derive(Default)]
pub(super) struct Bindings(Vec<Binding>);

impl Bindings {
    /// An argument has the binding that it states, else that of its position, else the first that is left in set 0.
    /// An error continues a sentence that starts with the name of the kernel.
    pub(super) fn of(kernel: Op<'_>, arguments: usize, names: &[String]) -> Result<Self, String> {
        let attributes = elements(kernel, "arg_attrs");
        let stated = (0..arguments).map(|index| stated_binding(*attributes.get(index)?)).collect_vec();
        if let Some((set, binding)) = stated.iter().flatten().copied().duplicates().next() {
            let claims = stated.iter().zip(names).filter(|(own, _)| **own == Some((set, binding)));
            let names = claims.map(|(_, name)| format!("`%{name}`")).join(" and ");
            return Err(format!("gives set {set}, binding {binding} to {names}; give each a binding of its own"));
        }
        let is_free = |binding: &Binding| !stated.contains(&Some(*binding));
        let keeps_position = |position: u32| stated.get(position as usize) == Some(&None);
        let mut left = (0..).filter(|number| !keeps_position(*number)).map(|number| (0, number)).filter(is_free);
        let assign = |(own, position): (&Option<Binding>, u32)| {
            own.or(Some((0, position)).filter(is_free)).or_else(|| left.next()).expect("the numbers never end")
        };
        Ok(Self(stated.iter().zip(0..).map(assign).collect()))
    }

    pub(super) fn of_argument(&self, index: usize) -> Binding {
        self.0[index]
    }

    /// The bindings after the last argument's.
    pub(super) fn spare(&self) -> impl Iterator<Item = Binding> {
        let (set, last) = self.0.iter().copied().max().unwrap_or_default();
        (last..=u32::MAX).chain(0..last).map(move |number| (set, number)).filter(|binding| !self.0.contains(binding))
    }
}

/// `#spirv.interface_var_abi<(0, 1)>`
fn stated_binding(attributes: Attribute<'_>) -> Option<Binding> {
    let attributes = printed::parse(attributes);
    let Attr::Dialect { parameters, .. } = attributes.get("spirv.interface_var_abi")? else { return None };
    tokenize(parameters, 0.into()).filter_map(|token| token.text.parse::<u32>().ok()).next_tuple()
}
