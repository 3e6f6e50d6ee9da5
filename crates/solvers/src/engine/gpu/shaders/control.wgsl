// The arithmetic of step control and restarts, which one thread does between the other kernels.

// `number.rs` has the same list.
const ADD = 0u;
const MULTIPLY = 1u;
const DIVIDE = 2u;
const MIN = 3u;
const MAX = 4u;
const ABOVE = 5u;
const PICK = 6u;

var<workgroup> registers: array<f64, GROUP>;
var<workgroup> instructions: array<Instruction, GROUP>;
var<workgroup> totals: array<f64, SUMS>;

fn execute(instruction: Instruction) {
    let places = (vec4(instruction.registers) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u);
    let a = registers[places.y];
    let b = registers[places.z];
    var result = instruction.constant;
    switch instruction.operation {
        case ADD: { result = a + b; }
        case MULTIPLY: { result = a * b; }
        case DIVIDE: { result = a / b; }
        case MIN: { result = min(a, b); }
        case MAX: { result = max(a, b); }
        case ABOVE: { result = select(0.0lf, 1.0lf, a > b); }
        case PICK: { result = select(b, registers[places.w], a == 0.0lf); }
        case TOTAL: { result = totals[places.y]; }
        default: {}
    }
    registers[places.x] = result;
}

// Finishes `mode` sums of `span` parts each, then runs the program from `first` to `end`. `offset` has a
// bit for each that is a maximum.
@compute @workgroup_size(GROUP)
fn control(@builtin(local_invocation_index) thread: u32) {
    registers[thread] = numbers[thread];
    if call.first + thread < call.end {
        instructions[thread] = program[call.first + thread];
    }
    for (var sum = 0u; sum < call.mode; sum++) {
        let is_maximum = ((call.offset >> sum) & 1u) == 1u;
        var term = 0.0lf;
        for (var part = thread; part < call.span; part += GROUP) {
            term = combine(term, numbers[GROUP + sum * PARTS + part], is_maximum);
        }
        let total = group_total(thread, term, is_maximum);
        if thread == 0u {
            totals[sum] = total;
        }
    }
    workgroupBarrier();
    if thread == 0u {
        for (var at = 0u; at < call.end - call.first; at++) {
            execute(instructions[at]);
        }
    }
    workgroupBarrier();
    numbers[thread] = registers[thread];
}
