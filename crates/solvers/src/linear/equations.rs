//! The blocks that a method sets for each node, and which of them have changed.

use signorini_sparse::block::{Block, block, identity};

/// One node's `A_i` and `C_i`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Equation<const B: usize> {
    pub(crate) own: Block<B>,
    pub(crate) coupling: Block<B>,
}

impl<const B: usize> Equation<B> {
    /// The equation in which `N + diag(added)` takes the place of N, as with compliance.
    #[inline(always)]
    pub(crate) fn with_diagonal(self, added: [f64; B]) -> Self {
        let Self { own, coupling } = self;
        Self { own: block(|i, j| own[i][j] + coupling[i][j] * added[j]), coupling }
    }
}

/// The equations of all nodes. One that is not *active* has `Δ_i = b_i`, as an open contact does.
#[derive(Default)]
pub(crate) struct Equations<const B: usize> {
    pub(super) is_active: Vec<bool>,
    /// Zero where the node is not active.
    pub(super) couplings: Vec<Block<B>>,
    /// Empty if each is the identity.
    pub(super) owns: Vec<Block<B>>,
    /// Whether each is what the last factors were made from.
    pub(super) unchanged: Vec<bool>,
}

impl<const B: usize> Equations<B> {
    #[inline(always)]
    pub(super) fn set(&mut self, equations: impl ExactSizeIterator<Item = Option<Equation<B>>>) {
        let (count, mut has_own) = (equations.len(), false);
        self.is_active.resize(count, false);
        self.couplings.resize(count, [[0.0; B]; B]);
        self.unchanged.resize(count, false);
        for (node, equation) in equations.enumerate() {
            if equation.is_none() && !self.is_active[node] {
                continue;
            }
            self.is_active[node] = equation.is_some();
            let Equation { own, coupling } =
                equation.unwrap_or(Equation { own: identity(1.0), coupling: [[0.0; B]; B] });
            if own != identity(1.0) {
                has_own = true;
                self.owns.resize(count, identity(1.0));
            }
            let unchanged = &mut self.unchanged[node];
            if let Some(old) = self.owns.get_mut(node) {
                (*unchanged, *old) = (*unchanged && *old == own, own);
            }
            (*unchanged, self.couplings[node]) =
                (*unchanged && self.couplings[node] == coupling, coupling);
        }
        if !has_own {
            self.owns.clear();
        }
    }

    /// Forgets them all.
    pub(super) fn clear(&mut self) {
        let Self { is_active, couplings, owns, unchanged } = self;
        is_active.clear();
        couplings.clear();
        owns.clear();
        unchanged.clear();
    }

    /// `C_i`, if the node is active.
    #[inline(always)]
    pub(super) fn coupling(&self, node: usize) -> Option<&Block<B>> {
        self.is_active[node].then(|| &self.couplings[node])
    }

    /// `A_i`.
    #[inline(always)]
    pub(super) fn own(&self, node: usize) -> Block<B> {
        self.owns.get(node).copied().unwrap_or(identity(1.0))
    }
}
