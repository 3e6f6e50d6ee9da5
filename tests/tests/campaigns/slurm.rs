//! The options of the Slurm script.

use crate::rows::{run, with_set};
use crate::support::Folder;

fn campaign() -> Folder {
    with_set(1, &[("c.toml", "problems = ['set']\nlimits.memory_mb = 1000")])
}

/// The options after the five that every script has.
fn options(given: &[&str]) -> Vec<String> {
    let script = run(&campaign(), &[&["sbatch", "c.toml", "--"], given].concat()).stdout;
    script
        .lines()
        .filter_map(|line| line.strip_prefix("#SBATCH "))
        .skip(5)
        .map(Into::into)
        .collect()
}

#[test]
fn a_value_may_follow_its_option() {
    let expected = ["--mem=1506M", "-p short", "--time=2:00:00", "--exclusive", "-N1"];
    assert_eq!(options(&["-p", "short", "--time", "2:00:00", "--exclusive", "-N1"]), expected);
    assert_eq!(options(&["-p short", "--time 2:00:00", "--exclusive", "-N1"]), expected);
    campaign().refuses("sbatch c.toml -- short", "not an option of sbatch");
    campaign().refuses("sbatch c.toml -- --time=5 short", "not an option of sbatch");
}

#[test]
fn a_value_that_slurm_would_cut_is_quoted() {
    for (given, line) in [
        (&["--comment=my run"][..], r#"--comment="my run""#),
        (&["--comment", "my run"], r#"--comment="my run""#),
        (&[r#"--comment="my run""#], r#"--comment="my run""#),
        (&["-J", "run#2"], r##"-J "run#2""##),
        (&["--comment", r#"a "b" c\d"#], r#"--comment="a \"b\" c\\d""#),
    ] {
        assert_eq!(options(given)[1], line);
    }
}

#[test]
fn the_users_memory_option_takes_the_place_of_ours() {
    assert_eq!(options(&["--mem-per-cpu=2G"]), ["--mem-per-cpu=2G"]);
    assert_eq!(options(&["--mem", "2G"]), ["--mem=2G"]);
    assert_eq!(options(&["--mem-bind=local"]), ["--mem=1506M", "--mem-bind=local"]);
}

#[test]
fn more_tasks_than_slurm_takes_by_default_get_a_warning() {
    assert_eq!(campaign().run("sbatch c.toml --shards 1000", 0).stderr, "");
    assert!(campaign().run("sbatch c.toml --shards 1001", 0).stderr.contains("MaxArraySize"));
}

#[test]
fn a_campaign_with_a_gpu_solver_asks_for_one() {
    let folder = with_set(1, &[("c.toml", "problems = ['set']\nsolvers = ['pgj:device=gpu']")]);
    let asks = |flags| folder.run(&format!("sbatch c.toml {flags}"), 0).stdout.contains("gpu:1");
    assert!(asks("") && !asks("-- --gpus-per-task=2"));
}
