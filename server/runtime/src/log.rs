//! Reads what a kernel has printed, and the check that it has failed.

use anyhow::{Context, Result};

use crate::description::log::{CLAIMED, FAULT, HAS_FAULT, PRINT_CAPACITY, PRINTS};
use crate::description::{Kernel, Printed, Site};
use crate::device::{Buffer, Device};
use crate::fault::{Fault, fill_in};
use crate::print::{self, Argument};

const OVERWRITTEN: &str = "the kernel has written outside its memory";

pub(crate) fn clear(device: &mut dyn Device, log: Buffer) -> Result<()> {
    device.write(log, 0, &[0; PRINTS * 4])
}

fn read(device: &mut dyn Device, log: Buffer, first: usize, count: usize) -> Result<Vec<u32>> {
    let mut bytes = vec![0; (count * 4).min(log.bytes - first * 4)];
    device.read(log, first * 4, &mut bytes)?;
    Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

fn wide(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |high, word| high << 32 | u64::from(*word))
}

pub(crate) fn replay(device: &mut dyn Device, log: Buffer, kernel: &Kernel) -> Result<Option<Fault>> {
    let header = read(device, log, 0, PRINTS)?;
    let (records, mut at) = (read(device, log, PRINTS, header[CLAIMED] as usize)?, 0);
    while at < records.len().min(PRINT_CAPACITY) {
        let Some(Site::Print { format, values }) = kernel.sites.get(records[at] as usize) else {
            anyhow::bail!(OVERWRITTEN)
        };
        at += 1;
        let mut arguments = Vec::new();
        for kind in values {
            let bits = wide(records.get(at..at + kind.words()).context(OVERWRITTEN)?);
            arguments.push(match kind {
                Printed::I32 | Printed::I64 => Argument::Integer { bits, width: 32 * kind.words() as u32 },
                Printed::F32 => Argument::Float(f32::from_bits(bits as u32).into()),
                Printed::F64 => Argument::Float(f64::from_bits(bits)),
            });
            at += kind.words();
        }
        print::write(&print::formatted(format, &arguments));
    }
    if at < header[CLAIMED] as usize {
        print::flush();
        print::tell(&format!(
            "warning: `@{}` printed more than {PRINT_CAPACITY} words in one launch; the rest is lost",
            kernel.name
        ));
    }
    if header[HAS_FAULT] == 0 {
        return Ok(None);
    }
    let [site, bx, by, bz, tx, ty, tz, numbers @ ..] = &header[FAULT..] else {
        unreachable!("the header holds a record")
    };
    let Some(Site::Check { place, message, values }) = kernel.sites.get(*site as usize) else {
        anyhow::bail!(OVERWRITTEN)
    };
    let numbers: Vec<_> = numbers.chunks(2).take(*values).map(|words| wide(words) as i64).collect();
    let message = format!("{}, in thread ({tx}, {ty}, {tz}) of block ({bx}, {by}, {bz})", fill_in(message, &numbers));
    Ok(Some(Fault { place: *place, message }))
}
