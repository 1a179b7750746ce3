//! The MPI libraries of this machine. Nothing is run to find them.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use lowering::MpiLibrary;

pub struct Installation {
    pub kind: MpiLibrary,
    pub launcher: PathBuf,
}

/// A launcher that has started this process.
pub struct Launched {
    pub kind: Option<MpiLibrary>,
    pub rank: u32,
    pub ranks: Option<u32>,
    /// The variables of `srun` are also those of a shell that it has started.
    pub is_certain: bool,
}

pub fn launched() -> Option<Launched> {
    let number = |name: &str| env::var(name).ok()?.parse().ok();
    let by =
        |rank, ranks, kind, is_certain| Some(Launched { kind, rank: number(rank)?, ranks: number(ranks), is_certain });
    let in_step = number("SLURM_STEP_ID").is_some();
    (by("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", Some(MpiLibrary::OpenMpi), true))
        .or_else(|| by("PMI_RANK", "PMI_SIZE", Some(MpiLibrary::Mpich), !in_step))
        .or_else(|| by("SLURM_PROCID", "SLURM_NTASKS", None, false).filter(|_| in_step))
        .or_else(|| by("PMIX_RANK", "PMIX_SIZE", None, true))
}

impl Launched {
    /// `asked` is the value of `--ranks`.
    pub fn ensure_fits(&self, kind: MpiLibrary, asked: Option<u32>) -> Result<()> {
        if let Some((asked, ranks)) = asked.zip(self.ranks).filter(|(asked, ranks)| asked != ranks) {
            bail!("--ranks is {asked}, but the launcher has started {ranks}");
        }
        if let Some(other) = self.kind.filter(|it| self.is_certain && *it != kind && kind != MpiLibrary::Standard) {
            bail!("the program is for {}, but the launcher is that of {}", kind.name(), other.name());
        }
        Ok(())
    }
}

fn file_names(kind: MpiLibrary) -> &'static [&'static str] {
    match kind {
        MpiLibrary::Mpich => &["libmpich.so.12", "libmpi.so.12"],
        MpiLibrary::OpenMpi => &["libmpi.so.40"],
        MpiLibrary::Standard => &["libmpi_abi.so.1", "libmpi_abi.so.0"],
    }
}

/// The files of that kind which are installed with the launcher.
fn beside(launcher: &Path, kind: MpiLibrary) -> Vec<PathBuf> {
    let (real, system) = (launcher.canonicalize().unwrap_or_default(), format!("lib/{}-linux-gnu", env::consts::ARCH));
    let folders =
        real.ancestors().nth(2).into_iter().flat_map(|prefix| ["lib", "lib64", &system].map(|it| prefix.join(it)));
    folders
        .flat_map(|folder| file_names(kind).iter().map(move |name| folder.join(name)))
        .filter(|it| it.is_file())
        .collect()
}

/// The files to try, the last of which are left to the loader to find.
pub fn library_files(kind: MpiLibrary, launcher: Option<&Path>) -> Vec<PathBuf> {
    let own = launcher.into_iter().flat_map(|launcher| beside(launcher, kind));
    own.chain(file_names(kind).iter().map(PathBuf::from)).collect()
}

/// Whose launcher it is. Debian has those of both in one folder, behind links.
fn family(launcher: &Path) -> Option<MpiLibrary> {
    let real = launcher.canonicalize().ok()?;
    let (name, has) = (real.file_name()?.to_string_lossy(), |sibling| real.with_file_name(sibling).exists());
    if name.contains("hydra") {
        return Some(MpiLibrary::Mpich);
    }
    if ["orterun", "prte", "openmpi"].iter().any(|part| name.contains(part)) || has("ompi_info") {
        return Some(MpiLibrary::OpenMpi);
    }
    has("mpiexec.hydra").then_some(MpiLibrary::Mpich)
}

/// The first on `PATH`, of the kind if one is wanted.
pub fn find(wanted: Option<MpiLibrary>) -> Result<Installation> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    let mut launchers =
        folders.flat_map(|it| ["mpiexec", "mpiexec.mpich", "mpiexec.openmpi"].map(|name| it.join(name)));
    let found = launchers.find_map(|launcher| {
        let own = family(&launcher)?;
        let kind = wanted.unwrap_or(own);
        let fits = kind == own || kind == MpiLibrary::Standard && !beside(&launcher, kind).is_empty();
        fits.then_some(Installation { kind, launcher })
    });
    match (found, wanted) {
        (Some(found), _) => Ok(found),
        (None, Some(MpiLibrary::Standard)) => {
            bail!(
                "no `mpiexec` on PATH has the MPI-5 standard ABI; conda-forge's package `mpich` has it from version 5"
            )
        }
        (None, Some(MpiLibrary::OpenMpi)) => {
            bail!("Open MPI is not on PATH; on Debian and Ubuntu it is the package `openmpi-bin`")
        }
        (None, Some(MpiLibrary::Mpich)) => {
            bail!("MPICH is not on PATH; on Debian and Ubuntu it is the package `mpich`")
        }
        (None, None) => {
            bail!("no `mpiexec` is on PATH; on Debian and Ubuntu, install the package `mpich` or `openmpi-bin`")
        }
    }
}

impl Installation {
    /// For that many ranks on this machine, however few cores it has.
    pub fn command(&self, ranks: u32) -> std::process::Command {
        let (mut command, mut defaults) =
            (std::process::Command::new(&self.launcher), vec![("UCX_LOG_FILE", "stderr")]);
        if family(&self.launcher) == Some(MpiLibrary::OpenMpi) {
            command.args([
                "--allow-run-as-root",
                "--oversubscribe",
                "--bind-to",
                "none",
                "--host",
                &format!("localhost:{ranks}"),
            ]);
            // The other layers look for networks first.
            defaults.extend([("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_mpi_yield_when_idle", "1")]);
        } else {
            command.args(["-launcher", "fork", "-hosts", "localhost"]);
        }
        command
            .args(["-n", &ranks.to_string()])
            .envs(defaults.into_iter().filter(|(name, _)| env::var_os(name).is_none()));
        command
    }
}
