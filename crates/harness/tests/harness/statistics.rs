//! The statistics of a table worked out by hand.

use signorini_harness::statistics::{Costs, PowerLaw, median};

/// ```text
/// seconds  A  B  C      ratios  A  B  C
/// first    1  3  –              1  3  –
/// second   7  1  1              7  1  1
/// third    3  –  –              1  –  –
/// fourth   –  –  –              –  –  –
/// ```
fn table(failure_seconds: f64) -> Costs {
    let rows = [[1, 3, 0], [7, 1, 1], [3, 0, 0], [0, 0, 0]];
    let seconds = |time: u8| (time > 0).then_some(f64::from(time));
    Costs::new(rows.map(|row| row.map(seconds).into()).into(), failure_seconds)
}

#[test]
fn profiles_count_every_problem() {
    let costs = table(15.0);
    assert_eq!(costs.profile(0), [(1.0, 0.5), (7.0, 0.75)]);
    assert_eq!(costs.profile(1), [(1.0, 0.25), (3.0, 0.5)]);
    assert_eq!(costs.profile(2), [(1.0, 0.25)]);
    assert_eq!([0, 1, 2].map(|solver| costs.solved(solver)), [3, 2, 1]);
    assert_eq!([0, 1, 2].map(|solver| costs.wins(solver)), [2, 1, 1]);
    assert_eq!(Costs::new(vec![vec![Some(0.0), None]], 1.0).profile(1), [(1.0, 0.0)]);
}

#[test]
fn means_charge_failures() {
    // With a shift of 1, the products are 2·8·4·16 = 2¹⁰, 4·2·16·16 = 2¹¹ and 16·2·16·16 = 2¹³.
    for (solver, power) in [10.0, 11.0, 13.0].into_iter().enumerate() {
        let expected = 2f64.powf(power / 4.0) - 1.0;
        assert!((table(15.0).shifted_geometric_mean(solver, 1.0) - expected).abs() < 1e-12);
    }
}

#[test]
fn failing_never_beats_succeeding() {
    // A's times are 1, 7, 3 and a failure, so with a limit of 1 each costs 1.
    assert!((table(1.0).shifted_geometric_mean(0, 1.0) - 1.0).abs() < 1e-12);
}

#[test]
fn a_fit_finds_the_exponent() {
    // In logarithms to base 2 the points are (0, 0), (1, 3), (2, 3): slope 3/2, intercept 1/2.
    let fit = PowerLaw::fit([(1.0, 1.0), (2.0, 8.0), (4.0, 8.0), (0.0, 1.0)]).unwrap();
    assert!((fit.exponent - 1.5).abs() < 1e-12 && (fit.at(2.0) - 4.0).abs() < 1e-12);
    // The misses are −1/2, 1 and −1/2, on one degree of freedom, and x has the spread 2.
    assert!((fit.error - 0.75f64.sqrt()).abs() < 1e-12);
    assert_eq!(PowerLaw::fit([(10.0, 1.0), (11.0, 2.0), (12.0, 4.0)]), None);
    assert_eq!(PowerLaw::fit([(1.0, 1.0), (10.0, 2.0)]), None);
}

#[test]
fn medians() {
    assert_eq!(median(&[9.0, 1.0, 2.0]), Some(2.0));
    assert_eq!(median(&[9.0, 1.0, 2.0, 4.0]), Some(3.0));
    assert_eq!(median(&[]), None);
}
