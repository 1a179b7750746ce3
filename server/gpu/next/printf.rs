use ir::{Op, Type};
use rules::Context;

rules::rule! {
    /// A `gpu.printf` whose format does not match its operands, in their number or in being integers or floats.
    ///
    /// ```mlir,bad
    /// func.func @show(%x: f32) {
    ///   gpu.printf "%d\n", %x : f32
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @show(%x: f32) {
    ///   gpu.printf "%.2f%%\n", %x : f32
    ///   return
    /// }
    /// ```
    pub static PRINTF_MISMATCH = Warning "gpu-printf-mismatch";
}

#[derive(Clone, Copy, PartialEq)]
enum ArgumentClass {
    Integer,
    Float,
    Other,
}

pub(super) fn check(cx: &mut Context<'_>, op: &Op) {
    let reading = op.read();
    let Some(format) = reading.attribute("format").filter(|format| reading.fits && format.text.starts_with('"')) else {
        return;
    };
    let Some(wanted) = conversions(format.text) else { return };
    if wanted.len() != reading.operands.len() {
        let range = reading.operands.get(wanted.len()).map_or(format.range, |surplus| surplus.token.range);
        let values = if wanted.len() == 1 { "value" } else { "values" };
        cx.report(
            &PRINTF_MISMATCH,
            range,
            format!("the format takes {} {values}, but is given {}", wanted.len(), reading.operands.len()),
        );
        return;
    }
    for ((conversion, kind), operand) in wanted.into_iter().zip(&reading.operands) {
        let Some(ty) = operand
            .ty
            .as_ref()
            .filter(|ty| kind != ArgumentClass::Other && ![kind, ArgumentClass::Other].contains(&kind_of(ty)))
        else {
            continue;
        };
        let expected = if kind == ArgumentClass::Float { "a float" } else { "an integer" };
        cx.report(
            &PRINTF_MISMATCH,
            operand.token.range,
            format!("`{conversion}` prints {expected}, but this is `{ty}`"),
        );
    }
}

fn kind_of(ty: &Type) -> ArgumentClass {
    match (ty.integer(), ty.float_width()) {
        (_, Some(_)) => ArgumentClass::Float,
        (integer, _) if integer.is_some() || ty.is("index") => ArgumentClass::Integer,
        _ => ArgumentClass::Other,
    }
}

/// What each operand is for. `None` if the format holds anything that we don't know.
fn conversions(format: &str) -> Option<Vec<(&str, ArgumentClass)>> {
    // `\25` is an escaped percent sign.
    let (mut rest, mut found) = (Some(format).filter(|format| !format.contains("\\25"))?, Vec::new());
    while let Some(start) = rest.find('%') {
        // OpenCL's `%v4hlf` prints a vector.
        let length = rest[start + 1..].find(|c: char| !c.is_ascii_digit() && !"-+ #.*hljztLv".contains(c))?;
        let conversion = rest.get(start..start + length + 2)?;
        found.extend(conversion.matches('*').map(|star| (star, ArgumentClass::Integer)));
        match conversion.chars().last()? {
            '%' => {}
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' | 'c' => found.push((conversion, ArgumentClass::Integer)),
            'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => found.push((conversion, ArgumentClass::Float)),
            's' | 'p' => found.push((conversion, ArgumentClass::Other)),
            _ => return None,
        }
        rest = &rest[start + conversion.len()..];
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn formats_match_their_operands() {
        check(
            r#"
func.func @f(%i: index, %x: f32, %v: vector<4xf32>) {
  gpu.printf "100%% %-5ld %*.2f %v4hlf", %i, %i, %x, %v : index, index, f32, vector<4xf32>
  gpu.printf "%d %d", %i : index
  //         ^^^^^^^ warning[gpu-printf-mismatch]: the format takes 2 values, but is given 1
  gpu.printf "%d", %i, %x : index, f32
  //                   ^^ warning[gpu-printf-mismatch]: the format takes 1 value, but is given 2
  gpu.printf "%g", %i : index
  //               ^^ warning[gpu-printf-mismatch]: `%g` prints a float, but this is `index`
  gpu.printf "%é %", %i : index
  gpu.printf "%d %d", %i,
  return
}"#,
        );
    }
}
