// What every kernel sees. `kernels.rs` puts the constants in front.

// The arguments of one dispatch. `stream.rs` has the same struct.
struct Call {
    first: u32,
    end: u32,
    // How many states there are. d lies in `impulses` as if it were one more.
    slots: u32,
    // The numbers in one slot of `impulses`, and the bodies in one slot of a region.
    span: u32,
    bodies: u32,
    // 1 if the second bodies lie in another region than the first.
    apart: u32,
    // Where a list starts in `indices`, or the partial sums in `numbers`.
    offset: u32,
    // A number whose meaning each kernel gives.
    mode: u32,
    // Registers.
    a: u32,
    b: u32,
    c: u32,
    d: u32,
}

struct Instruction {
    operation: u32,
    // A byte each: the result, then three operands.
    registers: u32,
    constant: f64,
}

var<immediate> call: Call;
// The registers, then the partial sums.
@group(0) @binding(0) var<storage, read_write> numbers: array<f64>;
@group(0) @binding(1) var<storage, read> program: array<Instruction>;
// A piece. `piece.rs` draws these three.
@group(0) @binding(2) var<storage, read> indices: array<u32>;
@group(0) @binding(3) var<storage, read> geometry: array<f64>;
@group(0) @binding(4) var<storage, read_write> impulses: array<f64>;
// The regions of its first and its second bodies. If they are the same, only the first is used,
// since a compiler takes two bindings for different memory. `kernels.rs` fills in `SHARING`.
@group(0) @binding(5) SHARING var<storage, read_write> first_region: array<vec4<f64>>;
@group(0) @binding(6) SHARING var<storage, read_write> second_region: array<vec4<f64>>;

fn slot(at: u32) -> u32 {
    return u32(numbers[at]);
}

var<workgroup> terms: array<f64, GROUP>;

fn has(bit: u32) -> bool {
    return (call.mode & bit) != 0u;
}

fn combine(a: f64, b: f64, is_maximum: bool) -> f64 {
    return select(a + b, max(a, b), is_maximum);
}

// For thread 0, the sum or the maximum of a term from each thread of the group, always in the same order.
fn group_total(thread: u32, term: f64, is_maximum: bool) -> f64 {
    terms[thread] = term;
    workgroupBarrier();
    if thread < FAN {
        var sum = term;
        for (var other = 1u; other < GROUP / FAN; other++) {
            sum = combine(sum, terms[thread + other * FAN], is_maximum);
        }
        terms[thread] = sum;
    }
    workgroupBarrier();
    var total = 0.0lf;
    if thread == 0u {
        for (var other = 0u; other < FAN; other++) {
            total = combine(total, terms[other], is_maximum);
        }
    }
    workgroupBarrier();
    return total;
}

fn group_sum(thread: u32, term: f64) -> f64 {
    return group_total(thread, term, false);
}

// Leaves the group's part of a total for `control`. Each further total lies `PARTS` further.
fn leave_part(group: u32, thread: u32, term: f64, is_maximum: bool) {
    let total = group_total(thread, term, is_maximum);
    if thread == 0u {
        let at = call.offset + group;
        numbers[at] = combine(total, select(0.0lf, numbers[at], has(GOES_ON)), is_maximum);
    }
}
