//! A house of cards: pairs that lean on each other, with flat cards from ridge to ridge.
//!
//! At a ridge two sharp edges meet. The least offset puts one edge on the other card's face, so the
//! contact has a face's normal, and a pair stands only if the friction exceeds tan(lean).

use signorini_problem::{Law, OptionError, Options};

use super::{Builder, blank, memory, read_common};
use crate::{Body, Shape, Solving, Vector};

const MOST_STOREYS: u64 = 1_000;
/// The sizes of a card in metres. It is as thick as a beer mat, so that a ridge can bear two flat ones.
const LENGTH: f64 = 0.1;
const WIDTH: f64 = 0.07;
const THICKNESS: f64 = 0.003;
/// The gap between two flat cards.
const JOINT: f64 = 0.1 * THICKNESS;

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let storeys = options.count("storeys", 5, 1..=MOST_STOREYS, "rows of leaning pairs")?;
    let lean = options.number("lean", 20.0, 5.0..=45.0, "of a card from the vertical, degrees")?;
    let mut scene = read_common(blank("cards", 0.001, 0.8), options)?;
    Ok(Box::new(move || {
        memory::require_room("the cards", storeys * (3 * storeys + 1) / 2, memory::STACKED_BLOCK)?;
        scene.solving = Solving::auto(Law::COULOMB, 200, 1e-6).with_work(20_000_000);
        scene.add(Body::fixed(Shape::floor()).named("table"));
        let (sin, cos) = lean.to_radians().sin_cos();
        // The room that a leaning card takes.
        let (run, rise) = (LENGTH * sin + THICKNESS * cos, LENGTH * cos + THICKNESS * sin);
        let pitch = 2.0 * (run + THICKNESS);
        let leaning = Body::new(Shape::cuboid([THICKNESS, WIDTH, LENGTH])).in_group("leaning");
        let flat = Body::new(Shape::cuboid([pitch - JOINT, WIDTH, THICKNESS])).in_group("flat");
        for storey in 0..storeys {
            let (pairs, base) = (storeys - storey, storey as f64 * (rise + THICKNESS));
            for pair in 0..pairs {
                let ridge = (pair as f64 - 0.5 * (pairs - 1) as f64) * pitch;
                for side in [-1.0, 1.0] {
                    let card = leaning.clone().rotated(Vector::y() * -side * lean.to_radians());
                    scene.add(card.at([ridge + 0.5 * side * run, 0.0, base + 0.5 * rise]));
                }
                if storey > 0 {
                    scene.add(flat.clone().at([ridge, 0.0, base - 0.5 * THICKNESS]));
                }
            }
        }
        Ok(scene)
    }))
}
