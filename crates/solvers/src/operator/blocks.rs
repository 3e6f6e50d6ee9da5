//! An assembled N as sparse rows of dense blocks.

use std::ops::Range;

use nalgebra_sparse::CsrMatrix;
use signorini_sparse::block::{BlockMatrix, Pattern};

use super::{Members, Node};

/// The scaled N of an island. Each of its `nodes` is one span, or some rows of a bilateral cone.
pub(super) fn cut<const B: usize>(
    matrix: &CsrMatrix<f64>,
    members: Members<'_, '_>,
    nodes: &[Node<B>],
) -> BlockMatrix<B> {
    // The node of each span, unless each has its own.
    let (mut owners, mut node) = (Vec::new(), 0);
    if nodes.len() < members.own().len() {
        owners.extend(members.own().map(|span| {
            node += u32::from(!nodes[node as usize].span().contains(&(span.start as usize)));
            node
        }));
    }
    let owner = |place: u32| owners.get(place as usize).copied().unwrap_or(place);
    let mut spans = members.spans().zip(0..).peekable();
    let mut cut = BlockMatrix::zeros(Pattern::new(nodes.len(), |node, out| {
        while let Some(((_, touched), _)) = spans.next_if(|&(_, at)| owner(at) as usize == node) {
            out.extend(touched.iter().map(|&other| owner(members.place(other))));
        }
    }));
    let (starts, columns, values) = matrix.csr_data();
    let scales: Vec<_> = nodes.iter().map(|node| node.roots.map(f64::recip)).collect();
    for (index, node) in nodes.iter().enumerate() {
        let (others, blocks) = cut.columns_mut(index);
        for (i, row) in (0..B).zip(node.span()) {
            // The nodes ascend, as the row's entries do.
            let entries = starts[row]..starts[row + 1];
            let (mut columns, mut values) = (&columns[entries.clone()], &values[entries]);
            for (&other, block) in others.iter().zip(&mut *blocks) {
                let (taken, own) = take::<B>(columns, values, nodes[other as usize].span());
                (0..B).for_each(|j| {
                    block[j][i] = own[j] * scales[index][i] * scales[other as usize][j]
                });
                (columns, values) = (&columns[taken..], &values[taken..]);
            }
        }
    }
    cut
}

/// How many of a row's entries come before the end of the `wanted` columns, and the row on those.
#[inline(always)]
fn take<const B: usize>(
    columns: &[usize],
    values: &[f64],
    wanted: Range<usize>,
) -> (usize, [f64; B]) {
    if let (Some(next), Some(&whole)) = (columns.first_chunk::<B>(), values.first_chunk())
        && (next[0]..next[B - 1] + 1) == wanted
    {
        return (B, whole);
    }
    let (mut taken, mut own) = (0, [0.0; B]);
    for (&column, &value) in columns.iter().zip(values).take_while(|it| *it.0 < wanted.end) {
        if let Some(j) = column.checked_sub(wanted.start) {
            own[j] = value;
        }
        taken += 1;
    }
    (taken, own)
}
