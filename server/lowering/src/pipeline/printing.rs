//! What the last command of a pipeline says about its output.

use mlir::Printing;

use crate::Refusal;

#[derive(Default, PartialEq)]
pub(crate) struct OutputFlags {
    pub printing: Printing,
    pub has_locations: bool,
    pub is_bytecode: bool,
}

impl OutputFlags {
    pub fn of(pipeline: &str) -> Result<Self, Refusal> {
        let mut flags = Self::default();
        let commands = lit::piped_commands(pipeline).unwrap_or_default();
        for flag in commands.last().into_iter().flat_map(lit::Command::flags) {
            let number = || {
                let needs_number = || Refusal::unsupported(format!("`--{}` needs a number", flag.name), None);
                flag.value.and_then(|value| value.parse().ok()).ok_or_else(needs_number)
            };
            let (printing, is_on) = (&mut flags.printing, flag.is_on());
            match flag.name {
                "emit-bytecode" => flags.is_bytecode = is_on,
                "mlir-print-debuginfo" => flags.has_locations = is_on,
                "mlir-print-op-generic" => printing.generic = is_on,
                "mlir-print-local-scope" => printing.local_scope = is_on,
                "mlir-print-skip-regions" => printing.skip_regions = is_on,
                "mlir-print-value-users" => printing.value_users = is_on,
                "mlir-print-unique-ssa-ids" => printing.unique_ids = is_on,
                "mlir-pretty-debuginfo" => printing.pretty_locations = is_on,
                "mlir-elide-elementsattrs-if-larger" => printing.max_elements = number()?,
                "mlir-elide-resource-strings-if-larger" => printing.max_resource_bytes = number()?,
                "mlir-print-elementsattrs-with-hex-if-larger" => printing.max_decimal_elements = number()?,
                _ => {}
            }
        }
        Ok(flags)
    }
}
