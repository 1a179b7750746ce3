//! What a misspelt reduction, error class or field may stand for.

use itertools::Itertools;
use rules::{Context, Fix, Rule};

use crate::Keyword;

/// Reports a name that is not among `known`, and offers those that it may stand for.
pub(super) fn report(cx: &mut Context<'_>, rule: &'static Rule, name: &Keyword, what: &str, known: &[&'static str]) {
    let finding = cx.report(rule, name.range, format!("`{}` is not {what}", name.text));
    let meant = if name.is_written { meant(&name.text, known) } else { Vec::new() };
    if meant.len() > 1 {
        finding.message += &format!("; did you mean `{}`?", meant.join("` or `"));
        finding.fixes.extend(meant.iter().map(|it| Fix::replace(name.range, it).may_change_behavior()));
    } else {
        finding.suggest(meant.first());
    }
}

/// The names that fit `typed` in the likeliest way in which any does.
fn meant(typed: &str, known: &[&'static str]) -> Vec<&'static str> {
    let (own, is_slip) = (stem(typed), |typed: &str, meant: &str| ir::nearest(typed, [meant]).is_some());
    let likelihood = |name: &&str| {
        let other = stem(name);
        let ways = [
            own == other,
            is_slip(&own, &other) && other.contains(&own),
            is_slip(&own, &other),
            // The slip is in the prefix.
            own.ends_with(&other) && is_slip(typed, name),
            // Written out, as `MPI_MAXIMUM` is.
            own.starts_with(&other),
        ];
        // Of two names that the typed one starts or ends with, the longer leaves less unexplained.
        ways.iter().position(|fits| *fits).map(|way| (way, if way > 2 { own.len() - other.len() } else { 0 }))
    };
    known.iter().copied().filter(|name| likelihood(name).is_some()).min_set_by_key(likelihood)
}

/// What tells names apart. With their common prefix, any two short names would be near each other.
fn stem(name: &str) -> String {
    let name = name.to_ascii_uppercase();
    let without = |rest, prefix| str::strip_prefix(rest, prefix).unwrap_or(rest);
    ["MPI_", "ERROR_", "ERR_"].into_iter().fold(name.as_str(), without).replace('_', "")
}

#[cfg(test)]
mod tests {
    use rules::settings::Settings;

    use crate::rules::fixture::function;
    use crate::{error_class, testing};

    #[test]
    fn a_reduction_is_not_swapped_for_another() {
        let fixes = |typed: &str| {
            let op = format!("\nmpi.allreduce(%buf, %buf, {typed}, %comm) : memref<8xf32>, memref<8xf32>");
            let fixes = testing::findings(&function(&op), &Settings::default()).remove(0).fixes;
            let told = |fix: &rules::Fix| format!("{}{}", fix.edits[0].1, if fix.is_safe() { "" } else { "?" });
            fixes.iter().map(told).collect::<Vec<_>>().join(" ")
        };
        for (typed, offered) in [
            ("MPI_ADD", ""),
            ("MPI_MUL", ""),
            ("MPI_MEAN", ""),
            ("MPI_XOR", "MPI_LXOR? MPI_BXOR?"),
            ("MPI_MIX", "MPI_MAX? MPI_MIN?"),
            ("MPI_MAX_LOC", "MPI_MAXLOC"),
            ("MPI_PRODUCT", "MPI_PROD"),
            ("MIP_SUM", "MPI_SUM"),
            ("sum", "MPI_SUM"),
        ] {
            assert_eq!(fixes(typed), offered, "{typed}");
        }
    }

    #[test]
    fn a_slip_counts_for_more_than_a_common_start() {
        let known = error_class::ALL.each_ref().map(|class| class.name);
        for (typed, meant) in [
            ("MPI_ERR_FILE_EXIST", "MPI_ERR_FILE_EXISTS"),
            ("MPI_ERR_OPHER", "MPI_ERR_OTHER"),
            ("MPI_ERR_SUCCESS", "MPI_SUCCESS"),
            ("MPI_TAG", "MPI_ERR_TAG"),
            ("MPI_ER_RANK", "MPI_ERR_RANK"),
            ("MPI_ERR_NONE", ""),
            ("MPI_ERR_", ""),
        ] {
            assert_eq!(super::meant(typed, &known).join(" "), meant, "{typed}");
        }
    }
}
