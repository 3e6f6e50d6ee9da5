//! An assembled N as sparse rows of dense blocks.

use nalgebra_sparse::CsrMatrix;
use signorini_sparse::block::{BlockMatrix, Pattern};

use super::{Members, Node};

/// The scaled N of an island. Each of its `nodes` is one span, or some rows of a bilateral cone.
pub(super) fn cut<const B: usize>(
    matrix: &CsrMatrix<f64>,
    members: Members<'_, '_>,
    nodes: &[Node<B>],
) -> BlockMatrix<B> {
    let (mut owners, mut node) = (Vec::with_capacity(members.bodies.len()), 0);
    for (span, _) in members.spans() {
        node += u32::from(!nodes[node as usize].span().contains(&(span.start as usize)));
        owners.push(node);
    }
    let mut spans = members.spans().zip(&owners).peekable();
    let mut cut = BlockMatrix::zeros(Pattern::new(nodes.len(), |node, out| {
        while let Some(((_, touched), _)) = spans.next_if(|(_, owner)| **owner as usize == node) {
            out.extend(touched.iter().map(|&other| owners[members.place(other) as usize]));
        }
    }));
    let (starts, columns, values) = matrix.csr_data();
    let scales: Vec<_> = nodes.iter().map(|node| node.roots.map(f64::recip)).collect();
    for (index, node) in nodes.iter().enumerate() {
        let (others, blocks) = cut.row_mut(index);
        for (i, row) in node.span().enumerate() {
            // The nodes ascend, as the row's entries do.
            let (mut at, end) = (starts[row], starts[row + 1]);
            for (&other, block) in others.iter().zip(&mut *blocks) {
                let (own, scale) = (nodes[other as usize].span(), &scales[other as usize]);
                while at < end && columns[at] < own.end {
                    if let Some(j) = columns[at].checked_sub(own.start) {
                        block[i][j] = values[at] * scales[index][i] * scale[j];
                    }
                    at += 1;
                }
            }
        }
    }
    cut
}
