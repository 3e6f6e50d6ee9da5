//! Reading campaign files.

use signorini_harness::Campaign;

fn specs(solver: &str) -> Vec<(String, String)> {
    let campaign = Campaign::parse(&format!("problems = ['x']\n[[solvers]]\n{solver}")).unwrap();
    campaign.solvers.into_iter().map(|solver| (solver.label, solver.spec)).collect()
}

fn values(range: &str) -> String {
    let specs = specs(&format!("name = 's'\nset.x = {range}"));
    specs.iter().map(|(_, spec)| &spec["s:x=".len()..]).collect::<Vec<_>>().join(" ")
}

#[test]
fn ranges_include_their_ends_and_show_no_rounding() {
    assert_eq!(values("{ from = 0.2, to = 1.4, step = 0.2 }"), "0.2 0.4 0.6 0.8 1 1.2 1.4");
    assert_eq!(values("{ from = -0.3, to = 0.1, step = 0.1 }"), "-0.3 -0.2 -0.1 0 0.1");
    assert_eq!(values("{ from = 1, to = 3 }"), "1 2 3");
    assert_eq!(values("{ from = 1, to = 0, count = 3 }"), "1 0.5 0");
    assert_eq!(values("{ from = 1e-6, to = 1, factor = 1000 }"), "1e-6 0.001 1");
    assert_eq!(values("['a', true, { from = 1, to = 2 }]"), "a true 1 2");
}

#[test]
fn a_label_gains_only_what_varies() {
    let found = specs("name = 's:a=1'\nlabel = 'mine'\nset = { b = 2, c = [3, 4] }");
    assert_eq!(found[1], ("mine:c=4".into(), "s:a=1,b=2,c=4".into()));
}

#[test]
fn an_outside_solver_gets_its_grid_as_options() {
    assert_eq!(specs("name = 'exec:run it'\nset.mode = 'a b'")[0].1, "exec:run it '--mode=a b'");
}

#[test]
fn files_are_read_as_editors_save_them() {
    let text = "name = 'é'\r\nproblems = ['x']\r\nrepeats = 3.0\r\n";
    let marked = format!("\u{feff}{text}");
    let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my campagne é.txt");
    for bytes in [text.as_bytes(), marked.as_bytes(), &wide] {
        std::fs::write(&path, bytes).unwrap();
        assert!(Campaign::is_file(&path));
        let campaign = Campaign::read(&path).unwrap();
        assert_eq!((&*campaign.name, campaign.repeats), ("é", 3));
    }
}
