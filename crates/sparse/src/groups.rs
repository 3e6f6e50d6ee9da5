//! Lists of lists, and the connected components of a graph.

use crate::filled;

/// Groups of items, one after another in one array.
#[derive(Clone, Debug)]
pub struct Groups<T> {
    items: Vec<T>,
    /// Where each group starts, and where the last ends.
    starts: Vec<u32>,
}

impl<T: Copy + Default> Groups<T> {
    /// None yet, with room for so many groups and items.
    pub fn with_capacity(groups: usize, items: usize) -> Self {
        let mut starts = Vec::with_capacity(groups + 1);
        starts.push(0);
        Self { items: Vec::with_capacity(items), starts }
    }

    /// So many groups, from each item with the number of its group. The items keep their order.
    pub fn sorted(count: usize, items: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = filled(0, count + 2);
        items.clone().for_each(|(group, _)| starts[group as usize + 2] += 1);
        (2..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut sorted = filled(T::default(), starts[count + 1] as usize);
        items.for_each(|(group, item)| {
            let next = &mut starts[group as usize + 1];
            sorted[*next as usize] = item;
            *next += 1;
        });
        starts.pop();
        Self { items: sorted, starts }
    }

    /// Adds an item to the group that has not been ended.
    #[inline]
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    /// Adds several.
    pub fn extend(&mut self, items: &[T]) {
        self.items.extend_from_slice(items);
    }

    /// Ends a group, which has the items pushed since the last.
    #[inline]
    pub fn end_group(&mut self) {
        self.starts.push(u32::try_from(self.items.len()).expect("fewer than 2³² items"));
    }

    /// The number of groups.
    #[inline]
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// One group.
    #[inline(always)]
    pub fn of(&self, group: usize) -> &[T] {
        &self.items[self.starts[group] as usize..self.starts[group + 1] as usize]
    }

    /// Every group.
    pub fn iter(&self) -> impl Iterator<Item = &[T]> + Clone {
        self.starts.windows(2).map(|ends| &self.items[ends[0] as usize..ends[1] as usize])
    }

    /// The items of all groups.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// The same, to keep.
    pub fn into_items(self) -> Vec<T> {
        self.items
    }
}

impl Groups<u32> {
    /// One group, of the numbers below `count`.
    pub fn all(count: usize) -> Self {
        Self { items: (0..count as u32).collect(), starts: vec![0, count as u32] }
    }
}

/// The connected components of a graph, found edge by edge.
#[derive(Clone, Debug)]
pub struct Components {
    /// A forest in which each vertex points to an earlier one, or to itself if it is the first.
    parents: Vec<u32>,
}

impl Components {
    /// So many vertices, with no edge.
    pub fn new(vertices: usize) -> Self {
        Self { parents: (0..vertices as u32).collect() }
    }

    /// Adds an edge.
    #[inline]
    pub fn join(&mut self, first: u32, second: u32) {
        if self.parents[first as usize] != self.parents[second as usize] {
            let (first, second) = (self.root(first), self.root(second));
            self.parents[first.max(second) as usize] = first.min(second);
        }
    }

    #[inline]
    fn root(&mut self, mut vertex: u32) -> u32 {
        while self.parents[vertex as usize] != vertex {
            self.parents[vertex as usize] = self.parents[self.parents[vertex as usize] as usize];
            vertex = self.parents[vertex as usize];
        }
        vertex
    }

    /// The number of components, and that of each vertex. They are numbered by their first vertices.
    pub fn labels(self) -> (usize, Vec<u32>) {
        let (mut labels, mut count) = (self.parents, 0);
        for vertex in 0..labels.len() {
            let parent = labels[vertex] as usize;
            labels[vertex] = if parent == vertex { count } else { labels[parent] };
            count += u32::from(parent == vertex);
        }
        (count as usize, labels)
    }
}
