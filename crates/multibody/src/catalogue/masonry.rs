//! A dry wall on ground of which the half towards +x sinks: section 5 of Renouf and Acary (2006).
//!
//! The paper gives the scheme and the law, but no numbers: all are ours.

use signorini_problem::{Law, OptionError, Options};

use super::{Builder, blank, memory, read_common};
use crate::error::require;
use crate::{Body, Motion, Movement, Scheme, Shape, Solving, Vector};

const MOST_IN_A_LINE: u64 = 10_000;

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let courses = options.count("courses", 10, 1..=MOST_IN_A_LINE, "rows of blocks")?;
    let blocks =
        options.count("blocks", 8, 1..=MOST_IN_A_LINE, "whole blocks in the lowest row")?;
    let length = options.positive("length", 0.5, "of a block, with its joint, m")?;
    let height = options.positive("height", 0.25, "of a block, m")?;
    let thickness = options.positive("thickness", 0.25, "of the wall, m")?;
    let joint = options.number("joint", 0.002, 0.0.., "gap between the blocks of a row, m")?;
    let density = options.positive("density", 2000.0, "of the blocks, kg/m³")?;
    let settlement = options.number("settlement", 0.1, 0.0.., "how far the ground sinks, m")?;
    let duration = options.positive("duration", 1.0, "how long it takes to sink, s")?;
    let mut scene = blank("masonry", 0.002, 0.7);
    (scene.stepping.scheme, scene.material.density) = (Scheme::MoreauJean, density);
    let mut scene = read_common(scene, options)?;
    Ok(Box::new(move || {
        memory::require_room("courses × blocks", courses * blocks, memory::STACKED_BLOCK)?;
        require!(joint < 0.5 * length, "joint is {joint}; it must be less than half the length");
        scene.solving = Solving::auto(Law::COULOMB, 200, 1e-4).with_work(20_000_000);
        let half = 0.5 * blocks as f64 * length;
        let slab = Vector::new(half + length, thickness + 2.0 * length, height + settlement);
        let place = |side: f64| [0.5 * side * slab.x, 0.0, -0.5 * slab.z];
        let motion =
            Motion::Piecewise { points: vec![[0.0, 0.0], [duration, settlement]], smooth: true };
        let sinking =
            Body::driven(Shape::cuboid(slab), [Movement::Translate { axis: -Vector::z(), motion }]);
        scene.add(Body::fixed(Shape::cuboid(slab)).named("firm-ground").at(place(-1.0)));
        scene.add(sinking.named("sinking-ground").at(place(1.0)));

        for course in 0..courses {
            // In half blocks from the left end. Every other course starts and ends with a half.
            let inner = (1..2 * blocks).filter(|joint| joint % 2 == course % 2);
            let joints: Vec<u64> = [0].into_iter().chain(inner).chain([2 * blocks]).collect();
            for ends in joints.windows(2) {
                let [from, to] = [ends[0], ends[1]].map(|end| 0.5 * end as f64 * length - half);
                let block = Body::new(Shape::cuboid([to - from - joint, thickness, height]));
                scene.add(block.in_group("blocks").at([
                    0.5 * (from + to),
                    0.0,
                    (course as f64 + 0.5) * height,
                ]));
            }
        }
        Ok(scene)
    }))
}
