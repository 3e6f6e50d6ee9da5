// A contact between spheres. Its shape is its normal, and its vectors are in world axes.

fn normal_of(block: u32) -> vec3<f64> {
    return field3(block, SHAPE);
}

fn velocity(block: u32, a: Twist, b: Twist, free: vec3<f64>) -> vec3<f64> {
    let spin = a.angular.xyz * a.angular.w + b.angular.xyz * b.angular.w;
    return free + b.linear.xyz * b.linear.w - a.linear.xyz * a.linear.w + cross(normal_of(block), spin);
}

fn metric(block: u32, a: Twist, b: Twist) -> f64 {
    let linear = vec2(a.linear.w, b.linear.w);
    let angular = vec2(a.angular.w, b.angular.w);
    return dot(linear, linear) + dot(angular, angular) * (2.0lf / 3.0lf);
}

fn project(block: u32, speeds: vec3<f64>, old: vec3<f64>, steps: vec2<f64>) -> vec3<f64> {
    let normal = normal_of(block);
    let mu = field(block, LIMIT);
    let trial = old - speeds * steps.y;
    let across = trial - normal * dot(trial, normal);
    var along = dot(old - speeds * steps.x, normal);
    if has(COULOMB) && !has(SPLIT) {
        let sliding = speeds - normal * dot(speeds, normal);
        along -= steps.x * mu * sqrt(dot(sliding, sliding));
    }
    let cone = project_round(along, sqrt(dot(across, across)), mu, steps);
    return normal * cone.x + across * cone.y;
}

// A force and a torque for each unit of radius, which both sides share.
fn push_of(block: u32, side: u32, impulse: vec3<f64>) -> Push {
    return Push(impulse, cross(impulse, normal_of(block)));
}

fn pushed(body: Twist, side: u32, push: Push) -> Twist {
    let linear = push.linear * select(-body.linear.w, body.linear.w, side == 1u);
    return moved(body, linear, push.angular * body.angular.w);
}
