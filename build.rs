//! Routes two calls inside isl through `src/isl/faults.rs`, which explains why.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg=-Wl,--wrap=isl_basic_map_try_find_any_output_div_mod");
        println!("cargo::rustc-link-arg=-Wl,--wrap=isl_tab_detect_implicit_equalities");
    }
}
