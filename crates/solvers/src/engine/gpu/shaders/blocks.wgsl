// The kernels on the blocks of a piece. `spheres.wgsl` or `jacobians.wgsl` adds five functions: the
// block's `velocity`, the judge's `metric` g, the impulse that a full step would `project` it to, the
// `push_of` an impulse, and a body that is `pushed` by that.

// A scaled twist. The fourth entries are a sphere's 1/√m and r/√I.
struct Twist {
    linear: vec4<f64>,
    angular: vec4<f64>,
}

// What an impulse does to the body on one side.
struct Push {
    linear: vec3<f64>,
    angular: vec3<f64>,
}

fn moved(body: Twist, linear: vec3<f64>, angular: vec3<f64>) -> Twist {
    return Twist(vec4(body.linear.xyz + linear, body.linear.w), vec4(body.angular.xyz + angular, body.angular.w));
}

fn at_rest(body: Twist) -> Twist {
    return Twist(vec4(vec3(0.0lf), body.linear.w), vec4(vec3(0.0lf), body.angular.w));
}

fn twist(side: u32, state: u32, body: u32) -> Twist {
    if body == FIXED {
        return Twist();
    }
    let at = 2u * (state * call.bodies + body);
    if side * call.apart == 0u {
        return Twist(first_region[at], first_region[at + 1u]);
    }
    return Twist(second_region[at], second_region[at + 1u]);
}

fn set_twist(side: u32, state: u32, body: u32, value: Twist) {
    let at = 2u * (state * call.bodies + body);
    if side * call.apart == 0u {
        first_region[at] = value.linear;
        first_region[at + 1u] = value.angular;
    } else {
        second_region[at] = value.linear;
        second_region[at + 1u] = value.angular;
    }
}

// Where the first of a block's `width` numbers lies. The next lies `TILE` further.
fn tiled(block: u32, width: u32) -> u32 {
    return block / TILE * TILE * width + block % TILE;
}

fn field(block: u32, which: u32) -> f64 {
    return geometry[tiled(block, FIELDS) + which * TILE];
}

fn field3(block: u32, first: u32) -> vec3<f64> {
    return vec3(field(block, first), field(block, first + 1u), field(block, first + 2u));
}

fn impulse_in(state: u32, block: u32) -> vec3<f64> {
    let at = state * call.span + tiled(block, ROWS);
    if ROWS == 1u {
        return vec3(impulses[at], 0.0lf, 0.0lf);
    }
    return vec3(impulses[at], impulses[at + TILE], impulses[at + 2u * TILE]);
}

fn set_impulse(state: u32, block: u32, value: vec3<f64>) {
    let at = state * call.span + tiled(block, ROWS);
    impulses[at] = value.x;
    if ROWS == 3u {
        impulses[at + TILE] = value.y;
        impulses[at + 2u * TILE] = value.z;
    }
}

// The map onto a round cone, after these steps of the normal and the tangents: its normal part, and the
// factor by which its tangential part, of length `slip`, shrinks.
fn project_round(normal: f64, slip: f64, mu: f64, steps: vec2<f64>) -> vec2<f64> {
    var projected = max(normal, 0.0lf);
    if !has(SPLIT) {
        projected = max(projected, (normal + mu * slip) / (mu * mu + 1.0lf));
    } else if !has(COULOMB) {
        let pull = mu * steps.x;
        projected = max(projected, (normal * steps.y + pull * slip) / (steps.y + pull * mu));
    }
    let radius = mu * projected;
    return vec2(projected, radius / max(max(slip, radius), 1e-300lf));
}

// One step, with the factor in c and λ in d.
fn stepped(block: u32, a: Twist, b: Twist, old: vec3<f64>) -> vec3<f64> {
    let steps = vec2(field(block, STEP), field(block, select(STEP, OTHERS, has(SPLIT))));
    let speeds = velocity(block, a, b, impulse_in(call.slots, block));
    let trial = project(block, speeds, old, steps * numbers[call.c]);
    let lambda = numbers[call.d];
    return trial * lambda + old * (1.0lf - lambda);
}

fn update_in_place(block: u32) {
    let state = slot(call.a);
    let pair = vec2(indices[2u * block], indices[2u * block + 1u]);
    let a = twist(0u, state, pair.x);
    let b = twist(1u, state, pair.y);
    let old = impulse_in(state, block);
    let impulse = stepped(block, a, b, old);
    set_impulse(state, block, impulse);
    if pair.x != FIXED {
        set_twist(0u, state, pair.x, pushed(a, 0u, push_of(block, 0u, impulse - old)));
    }
    if pair.y != FIXED {
        set_twist(1u, state, pair.y, pushed(b, 1u, push_of(block, 1u, impulse - old)));
    }
}

// Gauss-Seidel on a, over the blocks of one colour.
@compute @workgroup_size(GROUP)
fn sweep_color(@builtin(global_invocation_id) id: vec3<u32>) {
    if call.first + id.x < call.end {
        update_in_place(call.first + id.x);
    }
}

// The same over colours that each fit one group, so that they need no dispatch of their own.
@compute @workgroup_size(GROUP)
fn sweep_small_colors(@builtin(local_invocation_index) thread: u32) {
    for (var color = call.offset + call.first; color < call.offset + call.end; color++) {
        let block = indices[color] + thread;
        if block < indices[color + 1u] {
            update_in_place(block);
        }
        storageBarrier();
    }
}

// Where the six numbers of a push lie, side by side. A gather reads blocks in no order, and would
// fetch a sector of memory for each number of a tile.
fn push_at(block: u32, side: u32) -> u32 {
    return (call.slots + 1u) * call.span + 6u * (PUSHES * block + side % PUSHES);
}

fn leave_pushes(block: u32, impulse: vec3<f64>) {
    for (var side = 0u; side < PUSHES; side++) {
        let push = push_of(block, side, impulse);
        let at = push_at(block, side);
        for (var k = 0u; k < 3u; k++) {
            impulses[at + k] = push.linear[k];
            impulses[at + 3u + k] = push.angular[k];
        }
    }
}

// The pushes of the whole impulses of a.
@compute @workgroup_size(GROUP)
fn whole_pushes(@builtin(global_invocation_id) id: vec3<u32>) {
    let block = call.first + id.x;
    if block < call.end {
        leave_pushes(block, impulse_in(slot(call.a), block));
    }
}

// The impulses of a Jacobi step from a to b, and the pushes of their changes.
@compute @workgroup_size(GROUP)
fn step_impulses(@builtin(global_invocation_id) id: vec3<u32>) {
    let block = call.first + id.x;
    if block < call.end {
        let state = slot(call.a);
        let a = twist(0u, state, indices[2u * block]);
        let b = twist(1u, state, indices[2u * block + 1u]);
        let old = impulse_in(state, block);
        let impulse = stepped(block, a, b, old);
        set_impulse(slot(call.b), block, impulse);
        leave_pushes(block, impulse - old);
    }
}

// The gathers give the bodies of b their twists: those of a plus the pushes or, in mode `WHOLE`, the
// pushes alone. `gather.rs` draws their list.

fn gathered(start: Twist, record: u32, first: u32, stride: u32) -> Twist {
    var body = start;
    for (var at = indices[record + 1u] + first; at < indices[record + 3u]; at += stride) {
        let link = indices[at];
        let push = push_at(link / 2u, link % 2u);
        let linear = vec3(impulses[push], impulses[push + 1u], impulses[push + 2u]);
        let angular = vec3(impulses[push + 3u], impulses[push + 4u], impulses[push + 5u]);
        body = pushed(body, link % 2u, Push(linear, angular));
    }
    return body;
}

fn before_gather(record: u32) -> Twist {
    let is_first = (indices[record] & FIRST_VISIT) != 0u;
    let body = twist(0u, slot(select(call.b, call.a, is_first)), indices[record] & ~FIRST_VISIT);
    if is_first && call.mode == WHOLE {
        return at_rest(body);
    }
    return body;
}

// A thread for each body.
@compute @workgroup_size(GROUP)
fn gather(@builtin(global_invocation_id) id: vec3<u32>) {
    if call.first + id.x < call.end {
        let record = call.offset + 2u * (call.first + id.x);
        let body = gathered(before_gather(record), record, 0u, 1u);
        set_twist(0u, slot(call.b), indices[record] & ~FIRST_VISIT, body);
    }
}

fn group_sum3(thread: u32, term: vec4<f64>) -> vec3<f64> {
    return vec3(group_sum(thread, term.x), group_sum(thread, term.y), group_sum(thread, term.z));
}

// A group for each body.
@compute @workgroup_size(GROUP)
fn gather_hubs(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let record = call.offset + 2u * (call.first + group.x);
    let before = before_gather(record);
    let share = gathered(at_rest(before), record, thread, GROUP);
    let body = moved(before, group_sum3(thread, share.linear), group_sum3(thread, share.angular));
    if thread == 0u {
        set_twist(0u, slot(call.b), indices[record] & ~FIRST_VISIT, body);
    }
}

// (b − a)ᵀW(c − a).
@compute @workgroup_size(GROUP)
fn angle(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let states = vec3(slot(call.a), slot(call.b), slot(call.c));
    var sum = 0.0lf;
    for (var block = group.x * GROUP + thread; block < call.end; block += groups.x * GROUP) {
        let apex = impulse_in(states.x, block);
        sum += dot(impulse_in(states.y, block) - apex, impulse_in(states.z, block) - apex) / field(block, STEP);
    }
    leave_part(group.x, thread, sum, false);
}

// The four totals of `measure.rs`, for the state a.
@compute @workgroup_size(GROUP)
fn measure(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let state = slot(call.a);
    var totals = vec4(0.0lf);
    for (var block = group.x * GROUP + thread; block < call.end; block += groups.x * GROUP) {
        let a = twist(0u, state, indices[2u * block]);
        let b = twist(1u, state, indices[2u * block + 1u]);
        let free = impulse_in(call.slots, block);
        var impulse = vec3(0.0lf);
        var speeds = free;
        if !has(ZERO) {
            impulse = impulse_in(state, block);
            speeds = velocity(block, a, b, free);
        }
        let g = metric(block, a, b);
        let error = impulse - project(block, speeds, impulse, vec2(1.0lf / g));
        let energy = g * dot(error, error);
        totals += vec4(energy, 0.0lf, g * dot(impulse, impulse), 0.5lf * dot(impulse, speeds + free));
        totals.y = max(totals.y, g * energy);
    }
    for (var which = 0u; which < 4u; which++) {
        leave_part(group.x + which * PARTS, thread, totals[which], which == 1u);
    }
}
