//! Copies isl's sources out of the isl-rs package, edits and renames them, and compiles them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Names the `isl` folder of the isl-rs package, for builds in which Cargo cannot be asked.
const SOURCES_VARIABLE: &str = "SCOP_ISL_SOURCES";

/// A file, the head of a function in it, and C statements to run first in that function.
const PROLOGUES: &[(&str, &str, &str)] = &[
    // The function calls `cut_to_hyperplane` with a pointer into the tableau's constraints, which that call may move
    // to make room for one more. With the room made beforehand, nothing moves.
    ("isl_tab.c", "int isl_tab_detect_implicit_equalities(", "if (isl_tab_extend_cons(tab, 1) < 0) return -1;"),
    // The search takes the constraints to be sorted. Where they are not, the optimum of a strided map loses solutions.
    (
        "isl_map.c",
        "isl_maybe_isl_aff isl_basic_map_try_find_any_output_div_mod(",
        "if (!isl_basic_map_sort_constraints(bmap)) return (isl_maybe_isl_aff) { isl_bool_error, NULL };",
    ),
    // The rest feed the meter.
    (
        "isl_ctx.c",
        "int isl_ctx_next_operation(",
        "if (ctx && isl_meter.ticks >= isl_meter.limit) isl_die(ctx, isl_error_quota, \"over budget\", return -1);
         isl_charge_operation();",
    ),
    ("isl_tab.c", "int isl_tab_pivot(", "isl_charge_entries((uint64_t) tab->n_row * tab->n_col);"),
    ("isl_seq.c", "void isl_seq_combine(", "isl_charge_entries(2 * len);"),
    ("imath/imath.c", "static mp_digit s_uadd(", "isl_charge_digits(size_a + size_b);"),
    ("imath/imath.c", "static void s_usub(", "isl_charge_digits(size_a + size_b);"),
    ("imath/imath.c", "static void s_umul(", "isl_charge_digits((uint64_t) size_a * size_b);"),
    ("imath/imath.c", "static mp_digit s_ddiv(", "isl_charge_digits(4 * a->used);"),
    ("imath/imath.c", "static mp_result s_udiv_knuth(", "isl_charge_digits(32 + (uint64_t) u->used * v->used);"),
];

/// The parts of the library that `Makefile.am` lists apart, because they depend on the choice of integers.
const INTEGER_SOURCES: [&str; 6] = [
    "isl_imath.c",
    "isl_int_sioimath.c",
    "isl_val_sioimath.c",
    "imath_wrap/gmp_compat.c",
    "imath_wrap/imath.c",
    "imath_wrap/imrat.c",
];

/// The beginnings of all of isl's global symbols.
const SYMBOL_PREFIXES: [&str; 5] =
    ["isl_", "ISL_MP_", "impz_", "mp_int_default_precision", "mp_int_multiply_threshold"];

fn main() -> Result<()> {
    for input in ["build.rs", "meter.c", "include"] {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed={SOURCES_VARIABLE}");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let sources = match env::var_os(SOURCES_VARIABLE) {
        Some(folder) => PathBuf::from(folder),
        None => find_sources(&out.join("probe")).map_err(|cause| {
            format!("cannot find isl's sources: set {SOURCES_VARIABLE} to the `isl` folder of isl-rs 0.3.1. {cause}")
        })?,
    };

    let copy = out.join("isl");
    copy_renamed(&sources, &copy)?;
    copy_renamed(Path::new("."), &copy)?;
    for (file, function, prologue) in PROLOGUES {
        add_prologue(&copy.join(renamed(file)), &renamed(function), &renamed(prologue))?;
    }

    let makefile = fs::read_to_string(sources.join("Makefile.am"))?.replace("\\\n", " ");
    let listed = makefile.lines().find(|line| line.starts_with("libisl_la_SOURCES")).ok_or("no list of sources")?;
    let files = listed.split_whitespace().filter(|file| file.ends_with(".c")).chain(INTEGER_SOURCES).chain(["meter.c"]);
    cc::Build::new()
        .files(files.map(|file| copy.join(renamed(file))))
        .includes([copy.clone(), copy.join("include"), copy.join("imath_wrap")])
        .std("gnu11")
        // Without this flag, position-independent code may not inline a global function.
        .flag("-fvisibility=hidden")
        // An isl that is not optimized would make debug builds and tests several times slower.
        .opt_level(if env::var("PROFILE")? == "release" { 3 } else { 2 })
        .debug(false)
        .warnings(false)
        .try_compile("scop_isl")?;
    Ok(())
}

/// Cargo does not tell a build script where a dependency lies, so this asks about a package that needs only isl-rs.
/// The build that is running has already downloaded it.
fn find_sources(probe: &Path) -> Result<PathBuf> {
    let manifest = r#"
        package = { name = "probe", edition = "2024" }
        lib.path = "lib.rs"
        dependencies.isl-rs = "=0.3.1"
        workspace = {}
    "#;
    fs::create_dir_all(probe)?;
    fs::write(probe.join("Cargo.toml"), manifest)?;
    let arguments = ["metadata", "--offline", "--format-version=1"];
    let output = Command::new(env::var("CARGO")?).args(arguments).current_dir(probe).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "isl-rs");
    let manifest = package.and_then(|package| package["manifest_path"].as_str()).ok_or("Cargo lists no isl-rs")?;
    Ok(Path::new(manifest).with_file_name("isl"))
}

/// isl pastes most of its names together in macros, so they are changed in the text, and hence in file names too.
fn renamed(text: &str) -> String {
    let prefixed = |text: String, prefix: &&str| text.replace(prefix, &format!("scop_{prefix}"));
    // The macro `FN` joins its arguments with an underscore.
    SYMBOL_PREFIXES.iter().fold(text.to_owned(), prefixed).replace("FN(isl,", "FN(scop_isl,")
}

/// Copies the C files of the library.
fn copy_renamed(from: &Path, to: &Path) -> Result<()> {
    for folder in ["", "include", "include/isl", "imath", "imath_wrap"] {
        fs::create_dir_all(to.join(folder))?;
        for entry in fs::read_dir(from.join(folder)).into_iter().flatten() {
            let entry = entry?;
            let name = renamed(&entry.file_name().to_string_lossy());
            if name.ends_with(".c") || name.ends_with(".h") {
                fs::write(to.join(folder).join(name), renamed(&String::from_utf8_lossy(&fs::read(entry.path())?)))?;
            }
        }
    }
    Ok(())
}

/// The last place where `function` occurs is its definition.
fn add_prologue(file: &Path, function: &str, prologue: &str) -> Result<()> {
    let text = fs::read_to_string(file)?;
    let brace = text.rfind(function).and_then(|head| Some(head + text[head..].find('{')?));
    let (before, body) = text.split_at(1 + brace.ok_or_else(|| format!("{} lacks `{function}`", file.display()))?);
    Ok(fs::write(file, format!("#include \"meter.h\"\n{before}\n{prologue}{body}"))?)
}
