//! A ball thrown along +x. It slides until friction has spun it up, and then rolls at 5/7 of its
//! speed. Under the convex law it floats while it slides (Negrut, Serban and Tasora 2017).

use signorini_problem::{Law, OptionError, Options};

use super::{Builder, blank, read_common};
use crate::{Body, Shape, Solving};

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let speed = options.number("speed", 8.0, .., "speed at release, m/s")?;
    let spin = options.number("spin", 0.0, .., "forward spin at release, rad/s")?;
    let radius = options.positive("radius", 0.108, "radius, m")?;
    let mass = options.positive("mass", 7.0, "mass, kg")?;
    let mut scene = read_common(blank("bowling", 0.001, 0.2), options)?;
    Ok(Box::new(move || {
        scene.solving = Solving::auto(Law::CONVEX, 1000, 1e-10);
        scene.add(Body::fixed(Shape::floor()).named("lane"));
        let ball = Body::new(Shape::sphere(radius)).named("ball").with_mass(mass);
        scene.add(ball.at([0.0, 0.0, radius]).moving([speed, 0.0, 0.0]).spinning([0.0, spin, 0.0]));
        Ok(scene)
    }))
}
