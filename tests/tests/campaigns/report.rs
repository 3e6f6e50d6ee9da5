//! What a report says of solvers whose times and counts are known beforehand.

use std::fs;

use crate::rows::{Row, column, table, text, with_set};
use crate::support::Folder;

/// On n rows, `quick` reports n² ms up to n = 4 and n ms from there, and 10 iterations. `slow` takes
/// three times as long but 5 iterations, crashes at n = 16 and declines n = 32. Only it counts products.
const SCRIPT: &str = r#"
n=$(grep -o unilateral "$2" | wc -l); ones=$(yes 1 | head -n $n | paste -s -d, -)
ms=$((n <= 4 ? n * n : n)); counts='"iterations": 10'
if [ $1 = slow ]; then
    [ $n -eq 16 ] && exit 1
    [ $n -eq 32 ] && echo '{"status": "not-applicable"}' > "$3" && exit
    ms=$((3 * ms)); counts='"iterations": 5, "products": 7'
fi
echo "{\"impulses\": [$ones], \"seconds\": ${ms}e-3, $counts}" > "$3"
"#;

const CAMPAIGN: &str = "problems = ['set']
solvers = [
    { name = 'exec:sh s.sh slow', label = 'slow', self_timed = true },
    { name = 'exec:sh s.sh quick', label = 'quick', self_timed = true },
]";

fn report() -> Folder {
    let folder = with_set(0, &[("s.sh", SCRIPT), ("c.toml", CAMPAIGN)]);
    for rows in [1, 2, 4, 8, 16, 32] {
        let places = Vec::from_iter(0..rows);
        let problem = serde_json::json!({
            "format": "ccp", "version": 1, "d": vec![-1; rows],
            "cones": vec![serde_json::json!({"type": "unilateral"}); rows],
            "N": {"shape": [rows, rows], "rows": places, "cols": places, "values": vec![1; rows]},
        });
        let family = if rows <= 4 { "pile" } else { "wall" };
        fs::write(folder.path(&format!("set/{family}-{rows}.json")), problem.to_string()).unwrap();
    }
    folder.run("compare c.toml --out o", 0);
    folder
}

#[test]
fn profiles_rank_by_time_by_iterations_and_by_products() {
    let rows = table(&report(), "profiles");
    let assert_corners = |measure: &str, solver: &str, expected: &[[f64; 2]]| {
        let own = |row: &&Row| {
            row["measure"] == measure
                && row["residual"] == "1e-8"
                && row["solver"].starts_with(solver)
        };
        let corner = |row: &Row| ["ratio", "share"].map(|name| row[name].parse::<f64>().unwrap());
        let mut found: Vec<[f64; 2]> = rows.iter().filter(own).map(corner).collect();
        // Ratios that differ by rounding alone are one corner.
        found.reverse();
        found.dedup_by(|a, b| (a[0] - b[0]).abs() < 1e-9);
        found.reverse();
        let close = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-9;
        let agree = found.as_flattened().iter().zip(expected.as_flattened()).all(close);
        assert!(agree && found.len() == expected.len(), "{measure} {solver}: {found:?}");
    };
    assert_corners("seconds", "quick", &[[1.0, 1.0]]);
    assert_corners("seconds", "slow", &[[1.0, 0.0], [3.0, 4.0 / 6.0]]);
    assert_corners("iterations", "quick", &[[1.0, 2.0 / 6.0], [2.0, 1.0]]);
    assert_corners("iterations", "slow", &[[1.0, 4.0 / 6.0]]);
    assert_corners("products", "quick", &[]);
    assert_corners("products", "slow", &[[1.0, 4.0 / 6.0]]);
}

#[test]
fn a_size_exponent_is_fitted_within_one_family() {
    let folder = report();
    let sizes = table(&folder, "size");
    assert_eq!(column(&sizes, "family"), ["pile-#.json", "pile-#.json", "wall-#.json"]);
    assert_eq!(column(&sizes, "size exponent"), ["2.00", "2.00", "1.00"]);
    assert_eq!(column(&table(&folder, "summary"), "size exponent"), ["", ""]);
    folder.run("compare set/pile-* --solver pgs --out o", 0);
    assert_ne!(table(&folder, "summary")[0]["size exponent"], "");
}

#[test]
fn a_family_with_too_many_failures_for_a_fit_is_still_drawn() {
    let folder = report();
    let lines: Vec<&str> = CAMPAIGN.lines().filter(|line| !line.contains("quick")).collect();
    fs::write(folder.path("slow.toml"), lines.join("\n")).unwrap();
    folder.run("compare slow.toml --out slow", 0);
    assert!(text(&folder, "slow/plots/convex-size.svg").contains("wall-#.json"));
    assert!(!text(&folder, "slow/tables/convex-size.csv").contains("wall-#.json"));
}

#[test]
fn the_page_leads_with_the_findings_and_tells_declining_from_failing() {
    let folder = report();
    let page = text(&folder, "o/report.html");
    let finding = page.find("quick (self-reported) solves 6 of 6 problems to 1e-8").unwrap();
    assert!(page[finding..].contains("Next is slow (self-reported), which solves 4 and takes"));
    assert!(finding < page.find("<section").unwrap());
    assert!(page.contains("<td class=x>crashed") && page.contains("<td class=n>n"));
    // The background and one cell are white.
    let heat_map = text(&folder, "o/plots/convex-heat-map.svg");
    assert_eq!(heat_map.matches(r##"fill="#FFFFFF""##).count(), 2);
}
