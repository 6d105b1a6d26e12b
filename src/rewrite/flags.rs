//! What the flags of a compiler say about the rules of the language.

use crate::scop::Semantics;

/// The rules under `flags`, of which the last wins. Where none speaks, the rule is the compiler's default if the
/// flags `are_exact`, and else the one that is right under any flags.
pub fn semantics(flags: &[String], are_exact: bool) -> Semantics {
    let last = |on: &[&str], off: &[&str]| {
        let mut flags = flags.iter().rev().map(String::as_str);
        flags.find(|flag| on.contains(flag) || off.contains(flag)).map(|flag| on.contains(&flag))
    };
    // `-Ofast` counts only as the last level, and yields to the flags that it stands for.
    let level = flags.iter().rfind(|flag| flag.starts_with("-O")).map(String::as_str);
    let is_fast = level == Some("-Ofast");
    // The compilers differ on which of these two pairs overrules the other.
    let wraps = [last(&["-fwrapv"], &["-fno-wrapv"]), last(&["-fno-strict-overflow"], &["-fstrict-overflow"])];
    let aliases_strictly = are_exact && !matches!(level, None | Some("-O" | "-O0" | "-O1" | "-Og"));
    let regrouping = ["-ffast-math", "-funsafe-math-optimizations", "-fassociative-math", "-ffp-model=fast"];
    let exact = [
        "-fno-fast-math",
        "-fno-unsafe-math-optimizations",
        "-fno-associative-math",
        "-ffp-model=precise",
        "-ffp-model=strict",
    ];
    Semantics {
        wraps: wraps.into_iter().flatten().max().unwrap_or(!are_exact),
        types_separate: last(&["-fstrict-aliasing"], &["-fno-strict-aliasing"]).unwrap_or(aliases_strictly),
        sets_errno: last(&["-fmath-errno", "-fno-fast-math"], &["-fno-math-errno", "-ffast-math"]).unwrap_or(!is_fast),
        reassociates: last(&regrouping, &exact).unwrap_or(is_fast),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn under(flags: &str, are_exact: bool) -> Semantics {
        semantics(&flags.split_whitespace().map(str::to_owned).collect::<Vec<_>>(), are_exact)
    }

    #[test]
    fn silence_means_the_safe_rule_unless_the_flags_are_exact() {
        assert_eq!(under("-O2", false), Semantics::default());
        assert_eq!(under("-O2", true), Semantics { wraps: false, types_separate: true, ..Semantics::default() });
    }

    #[test]
    fn the_last_flag_wins() {
        assert!(!under("-fwrapv -fno-wrapv", false).wraps && under("-fno-wrapv -fno-strict-overflow", true).wraps);
        assert!(!under("-fstrict-aliasing -fno-strict-aliasing -O3", true).types_separate);
        assert!(under("-Ofast", true).reassociates && !under("-Ofast -O2", true).reassociates);
        assert!(under("-ffast-math -fmath-errno", true).sets_errno && !under("-fno-math-errno", false).sets_errno);
    }
}
