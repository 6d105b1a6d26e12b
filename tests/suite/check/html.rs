//! `--emit html`, as a browser sees it.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use crate::support::{project, run, stdout, tool};

const HOSTILE: &str = "</h2></title><script>document.body.remove()</script><img src=x>";

fn page(text: &str, extension: &str, flags: &[&str]) -> String {
    let file = tempfile::Builder::new().suffix(extension).tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    stdout(tool().arg(file.path()).args(["--emit", "html"]).args(flags))
}

/// The document that Chromium builds from `page`.
fn rendered(page: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.html");
    std::fs::write(&file, page).unwrap();
    let mut browser = Command::new("chromium");
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    browser.args(["--disable-background-networking", "--disable-component-update", "--dump-dom"]);
    // Chromium does not start as root with its sandbox.
    browser.args((file.metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    browser.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    String::from_utf8(run(browser.arg(file)).stdout).unwrap()
}

fn example(name: &str) -> String {
    std::fs::read_to_string(project(format!("examples/regions/{name}.ron"))).unwrap()
}

/// The number of true and of false arrows in each picture.
fn arrows(page: &str) -> Vec<[usize; 2]> {
    let pictures = page.split("<figure>").skip(1).map(|rest| rest.split("</figure>").next().unwrap());
    let count =
        |picture: &str| ["true", "false"].map(|kind| picture.matches(&format!("<path class=\"{kind}\"")).count());
    pictures.map(count).collect()
}

#[test]
fn a_browser_shows_the_expansion_and_keeps_names_as_text() {
    let text = example("two_writes_one_statement").replace("two_writes_one_statement", HOSTILE);
    let document = rendered(&page(&format!("// {HOSTILE}\n{text}"), ".ron", &["-O"]));
    assert_eq!(document.matches("&lt;script&gt;document.body.remove()").count(), 3, "{document}");
    assert!(!["<script", "<img", "<link", "http:", "https:"].iter().any(|outside| document.contains(outside)));
    // With N = 4: four reads, and 4 cells that are written again 3 times.
    assert_eq!(arrows(&document), [[4, 12], [4, 0]]);
    assert_eq!(document.matches("<circle").count(), 2 * (16 + 4));
    for words in ["<code>8 * N * N</code>", "folded", "from the reuse of <code>B</code>"] {
        assert!(document.contains(words), "{words}: {document}");
    }
}

#[test]
fn huge_loops_are_drawn_in_part() {
    let page = page(&example("between_inners"), ".ron", &[]);
    let [before, after] = arrows(&page)[..] else { panic!("{page}") };
    assert!(before[1] > 0 && after == [before[0], 0], "{before:?} {after:?}");
}

#[test]
fn a_c_file_shows_its_regions_and_refusals() {
    let source = "void put(double);
void f(int n, double *restrict a) {
  for (int i = 0; i < n; i++) { double t = a[i] * 2; a[i] = t < 1 ? t : 1; }
}
void g(int n, double *a) {
  for (int i = 0; i < n; i++) put(a[i]);
}
";
    let page = page(source, ".c", &[]);
    assert!(page.contains("a[i] = t &lt; 1 ? t : 1;") && !page.contains("void put(double)"), "{page}");
    assert!(page.contains("Left alone") && page.contains("line 6"), "{page}");
}
