use signorini_experiments::{curves, largest, mean, median, power_law, short, smallest, spread};

#[test]
fn summaries_are_exact_and_never_hide_a_failure() {
    let summaries = |values: &[f64]| {
        let all = || values.iter().copied();
        [smallest(all()), median(all()), mean(all()), largest(all())]
    };
    assert_eq!(summaries(&[9.0, 1.0, 4.0, 2.0]), [1.0, 3.0, 4.0, 9.0]);
    for failed in [&[][..], &[f64::NAN, 1.0, 2.0], &[1.0, 2.0, f64::NAN]] {
        assert!(summaries(failed).iter().all(|summary| summary.is_nan()), "{failed:?}");
    }
}

#[test]
fn a_power_law_is_recovered() {
    let (factor, exponent) = power_law([1.0, 4.0, 9.0].map(|x: f64| (x, 3.0 * x * x.sqrt())));
    assert!((factor - 3.0).abs() < 1e-12 && (exponent - 1.5).abs() < 1e-12);
}

#[test]
fn curves_keep_the_order_of_the_rows() {
    let curves = curves([('b', 1), ('a', 2), ('b', 3)], |row| row);
    assert_eq!(curves, [('b', vec![1, 3]), ('a', vec![2])]);
}

#[test]
fn short_numbers_have_three_digits() {
    assert_eq!([0.0, 0.12345, -12345.0, 1.2345e-9].map(short), ["0", "0.123", "-12300", "1.23e-9"]);
}

#[test]
fn a_spread_has_the_median_and_any_range() {
    assert_eq!([spread([3.0, 1.0, 10.0]), spread([2.0, 2.0])], ["3 (1 to 10)", "2"]);
}
