// Any other contact, or one row of a joint or a stop. Its shape is its scaled Jacobians: six numbers
// for each row of the first body, then of the second.

fn jacobian(block: u32, side: u32, row: u32, half: u32) -> vec3<f64> {
    return field3(block, SHAPE + 6u * (ROWS * side + row) + 3u * half);
}

fn row_velocity(block: u32, row: u32, a: Twist, b: Twist) -> f64 {
    return dot(jacobian(block, 0u, row, 0u), a.linear.xyz)
        + dot(jacobian(block, 0u, row, 1u), a.angular.xyz)
        + dot(jacobian(block, 1u, row, 0u), b.linear.xyz)
        + dot(jacobian(block, 1u, row, 1u), b.angular.xyz);
}

fn velocity(block: u32, a: Twist, b: Twist, free: vec3<f64>) -> vec3<f64> {
    var sum = free;
    for (var row = 0u; row < ROWS; row++) {
        sum[row] += row_velocity(block, row, a, b);
    }
    return sum;
}

// The entry of N between two rows of the block.
fn coupling(block: u32, row: u32, other: u32) -> f64 {
    var sum = 0.0lf;
    for (var part = 0u; part < 4u; part++) {
        sum += dot(jacobian(block, part / 2u, row, part % 2u), jacobian(block, part / 2u, other, part % 2u));
    }
    return sum;
}

fn metric(block: u32, a: Twist, b: Twist) -> f64 {
    if ROWS == 1u {
        return 1.0lf / field(block, OTHERS);
    }
    var trace = 0.0lf;
    for (var row = 0u; row < ROWS; row++) {
        trace += coupling(block, row, row);
    }
    return select(1.0lf, trace / f64(ROWS), trace > 0.0lf);
}

fn project(block: u32, speeds: vec3<f64>, old: vec3<f64>, steps: vec2<f64>) -> vec3<f64> {
    let limit = field(block, LIMIT);
    var normal = old.x - speeds.x * steps.x;
    if ROWS == 1u {
        return vec3(max(limit, normal), 0.0lf, 0.0lf);
    }
    var sliding = speeds.yz;
    if has(COULOMB) && has(SPLIT) {
        sliding += vec2(coupling(block, 1u, 0u), coupling(block, 2u, 0u)) * (max(normal, 0.0lf) - old.x);
    } else if has(COULOMB) {
        normal -= steps.x * limit * sqrt(dot(sliding, sliding));
    }
    let across = old.yz - sliding * steps.y;
    let cone = project_round(normal, sqrt(dot(across, across)), limit, steps);
    return vec3(cone.x, across * cone.y);
}

fn half_push(block: u32, side: u32, half: u32, impulse: vec3<f64>) -> vec3<f64> {
    let first = jacobian(block, side, 0u, half) * impulse.x;
    if ROWS == 1u {
        return first;
    }
    return first + jacobian(block, side, 1u, half) * impulse.y + jacobian(block, side, 2u, half) * impulse.z;
}

fn push_of(block: u32, side: u32, impulse: vec3<f64>) -> Push {
    return Push(half_push(block, side, 0u, impulse), half_push(block, side, 1u, impulse));
}

fn pushed(body: Twist, side: u32, push: Push) -> Twist {
    return moved(body, push.linear, push.angular);
}
