//! The manual's commands print what it shows. `TRYCMD=overwrite` brings the pages up to date.

use crate::support::project;

#[test]
fn every_console_block_is_true() {
    trycmd::TestCases::new().register_bin("sed", std::path::Path::new("/bin/sed")).case("README.md").case("docs/*.md");
    std::fs::remove_file(project("columns.o")).expect("the Fortran walkthrough makes an object");
}
