//! A fixed budget is ranked by the residual that it reaches.

use crate::rows::{column, table, text, with_set};

/// With N = I, each sweep leaves 1 − λ of the error, and so of the residual.
const SOLVERS: &str = "--solver pgs:lambda=0.25 --solver pgs:lambda=0.5";

#[test]
fn every_table_shows_the_residual() {
    let folder = with_set(4, &[]);
    let printed = folder.run(&format!("compare set {SOLVERS} --tol 0 --max-iter 10 --out o"), 0);
    let expected = [0.75f64, 0.5].map(|left| format!("{:.1e}", left.powi(10)));
    let summary = table(&folder, "summary");
    assert_eq!(column(&summary, "mean residual"), expected);
    assert_eq!(column(&summary, "lowest residual"), ["0", "4"]);
    assert_eq!(column(&table(&folder, "residuals"), "pgs:lambda=0.5"), [&expected[1]; 4]);
    assert_eq!(column(&table(&folder, "profiles"), "measure")[0], "residual");
    assert!(printed.stdout.lines().nth(2).unwrap().starts_with("pgs:lambda=0.5"));
    assert!(text(&folder, "o/report.html").contains("pgs:lambda=0.5 has the lowest mean residual"));

    let printed = folder.run(&format!("compare set {SOLVERS} --max-iter 10 --out o"), 0);
    let failure = format!("iteration-limit ({})", expected[1]);
    assert_eq!(table(&folder, "times")[0]["pgs:lambda=0.5"], failure);
    assert!(printed.stdout.lines().nth(2).unwrap().contains(&failure));
}
