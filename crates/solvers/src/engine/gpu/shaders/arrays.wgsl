// Arithmetic on whole slots. A region is bound as `impulses` for these.

// b ← a.
@compute @workgroup_size(GROUP)
fn copy(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = call.first + id.x;
    if at < call.end {
        impulses[slot(call.b) * call.span + at] = impulses[slot(call.a) * call.span + at];
    }
}

// If d: a ← b + c·(b − a).
@compute @workgroup_size(GROUP)
fn leap(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = call.first + id.x;
    if at < call.end && numbers[call.d] != 0.0lf {
        let behind = slot(call.a) * call.span + at;
        let ahead = impulses[slot(call.b) * call.span + at];
        impulses[behind] = ahead + numbers[call.c] * (ahead - impulses[behind]);
    }
}

// ‖a − b‖².
@compute @workgroup_size(GROUP)
fn distance_squared(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let starts = vec2(slot(call.a), slot(call.b)) * call.span;
    var sum = 0.0lf;
    for (var at = group.x * GROUP + thread; at < call.end; at += groups.x * GROUP) {
        let difference = impulses[starts.x + at] - impulses[starts.y + at];
        sum += difference * difference;
    }
    leave_part(group.x, thread, sum, false);
}
