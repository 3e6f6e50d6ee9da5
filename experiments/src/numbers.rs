//! Small summaries of saved rows. None hides a NaN, so a failed run cannot meet a criterion.

/// The largest value; NaN if there is none.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    let larger = |most: f64, value: f64| if value > most || value.is_nan() { value } else { most };
    values.into_iter().reduce(larger).unwrap_or(f64::NAN)
}

/// The smallest value; NaN if there is none.
pub fn smallest(values: impl IntoIterator<Item = f64>) -> f64 {
    -largest(values.into_iter().map(|value| -value))
}

/// The mean; NaN if there is no value.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    sum / count
}

/// The median; NaN if there is no value.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    if values.is_empty() || values.iter().any(|value| value.is_nan()) {
        return f64::NAN;
    }
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// `(factor, exponent)` of `y = factor·x^exponent`, by least squares on the logarithms.
pub fn power_law(points: impl IntoIterator<Item = (f64, f64)>) -> (f64, f64) {
    let logs: Vec<(f64, f64)> = points.into_iter().map(|(x, y)| (x.ln(), y.ln())).collect();
    let (x_mean, y_mean) = (mean(logs.iter().map(|log| log.0)), mean(logs.iter().map(|log| log.1)));
    let exponent = mean(logs.iter().map(|(x, y)| (x - x_mean) * (y - y_mean)))
        / mean(logs.iter().map(|(x, _)| (x - x_mean).powi(2)));
    ((y_mean - exponent * x_mean).exp(), exponent)
}

/// Splits rows into one list of points for each label, in the order of first appearance.
pub fn curves<Row, Label: PartialEq, Point>(
    rows: impl IntoIterator<Item = Row>,
    labelled: impl Fn(Row) -> (Label, Point),
) -> Vec<(Label, Vec<Point>)> {
    let mut curves: Vec<(Label, Vec<Point>)> = Vec::new();
    for (label, point) in rows.into_iter().map(labelled) {
        match curves.iter_mut().find(|curve| curve.0 == label) {
            Some(curve) => curve.1.push(point),
            None => curves.push((label, vec![point])),
        }
    }
    curves
}

/// A number for a sentence: three significant digits.
pub fn short(value: f64) -> String {
    let rounded = crate::table::significant(value, 3);
    match rounded.abs() {
        0.0 => "0".into(),
        1e-3..1e6 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

/// The median of several runs for a sentence, with their range if they differ: `2 (1 to 3)`.
pub fn spread(values: impl IntoIterator<Item = f64>) -> String {
    let values: Vec<f64> = values.into_iter().collect();
    let all = || values.iter().copied();
    let [least, middle, most] = [smallest(all()), median(all()), largest(all())].map(short);
    if least == most { middle } else { format!("{middle} ({least} to {most})") }
}

/// Splits rows into one list for each key, in the order of first appearance.
pub fn groups<Row, Key: PartialEq>(
    rows: impl IntoIterator<Item = Row>,
    key: impl Fn(&Row) -> Key,
) -> Vec<Vec<Row>> {
    curves(rows, |row| (key(&row), row)).into_iter().map(|(_, rows)| rows).collect()
}
