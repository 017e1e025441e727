//! Breaking cycles: the members of a level are put in a line, and an edge that leads back along it is reversed.

pub struct Walk<'a> {
    /// An edge, with the members that it leads from and to.
    arcs: &'a [(usize, usize, usize)],
    /// The members, as a reader who follows the arrows would meet them.
    pub met: Vec<usize>,
    /// The members, each after all that it leads to except round a cycle.
    finished: Vec<usize>,
    /// By node, its index in `finished`.
    places: Vec<Option<usize>>,
}

impl<'a> Walk<'a> {
    /// Walks depth first from each of `starts` in turn, in a graph of so many nodes.
    pub fn new(arcs: &'a [(usize, usize, usize)], nodes: usize, starts: &[usize]) -> Self {
        let mut walk = Self { arcs, met: Vec::new(), finished: Vec::new(), places: vec![None; nodes] };
        starts.iter().for_each(|&node| walk.visit(node));
        walk
    }

    fn visit(&mut self, node: usize) {
        if self.places[node].is_some() {
            return;
        }
        self.places[node] = Some(0);
        self.met.push(node);
        self.arcs.iter().filter(|arc| arc.1 == node).for_each(|arc| self.visit(arc.2));
        self.places[node] = Some(self.finished.len());
        self.finished.push(node);
    }

    pub fn runs_back(&self, from: usize, to: usize) -> bool {
        self.places[from] < self.places[to]
    }

    /// Moves each member to where fewest of its edges run back. The first member, and all that it leads to
    /// directly, stay in front.
    pub fn reverse_fewer(&mut self) {
        for &node in self.met.iter().chain(&self.met) {
            // By place, how many more edges run back once this node is past it.
            let mut changes = vec![0; self.finished.len()];
            for &(_, from, to) in self.arcs.iter().filter(|arc| arc.1 == node || arc.2 == node) {
                let weight = if from == self.met[0] { self.arcs.len() as i32 } else { 1 };
                let (other, change) = if from == node { (to, -weight) } else { (from, weight) };
                changes[self.places[other].unwrap_or(0)] += change;
            }
            let here = self.places[node].unwrap_or(0);
            changes.remove(here);
            let mut counts = vec![0];
            changes.iter().for_each(|change| counts.push(counts[counts.len() - 1] + change));
            let best = (0..counts.len()).min_by_key(|&place| (counts[place], place.abs_diff(here))).unwrap_or(here);
            if best != here {
                self.finished.remove(here);
                self.finished.insert(best, node);
                self.finished.iter().enumerate().for_each(|(place, &node)| self.places[node] = Some(place));
            }
        }
    }
}
