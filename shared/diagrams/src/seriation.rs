//! Ordering the rows of a table so that like sits beside like.
//!
//! The measure is the sum of squared differences between neighbouring rows. It does not depend on the order of the
//! columns, so each axis is a shortest-path problem of its own.

/// Values are rounded to this many steps of the largest. Sums are then exact, and so the same in any order.
const STEPS: f64 = 1_048_576.0;

/// An order of `profiles`, which are of one length and not negative. It is a fixed point: given in that order, they
/// stay in it.
pub fn seriate(profiles: &[Vec<f64>]) -> Vec<usize> {
    let largest = profiles.iter().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
    let rounded: Vec<Vec<i64>> = profiles
        .iter()
        .map(|profile| profile.iter().map(|value| (value / largest * STEPS).round() as i64).collect())
        .collect();
    let between = |a: &Vec<i64>, b: &Vec<i64>| a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum();
    let distances = Distances(rounded.iter().map(|a| rounded.iter().map(|b| between(a, b)).collect()).collect());
    let mut order: Vec<usize> = (0..profiles.len()).collect();
    loop {
        let starts =
            [0, order.len() / 2, order.len().saturating_sub(1)].map(|start| distances.nearest_first(&order, start));
        let rivals = [order.clone()].into_iter().chain(starts).map(|rival| distances.polish(rival));
        match rivals.min_by_key(|rival| distances.length(rival)) {
            Some(best) if distances.length(&best) < distances.length(&order) => order = best,
            _ => return order,
        }
    }
}

struct Distances(Vec<Vec<i64>>);

impl Distances {
    fn length(&self, order: &[usize]) -> i64 {
        order.windows(2).map(|pair| self.0[pair[0]][pair[1]]).sum()
    }

    /// Past either end of the order there is nothing, at no distance.
    fn step(&self, a: Option<&usize>, b: Option<&usize>) -> i64 {
        a.zip(b).map_or(0, |(&a, &b)| self.0[a][b])
    }

    fn nearest_first(&self, order: &[usize], start: usize) -> Vec<usize> {
        let (mut left, mut path, mut next) = (order.to_vec(), Vec::new(), start);
        while !left.is_empty() {
            let here = left.remove(next);
            path.push(here);
            next = (0..left.len()).min_by_key(|&index| self.0[here][left[index]]).unwrap_or(0);
        }
        path
    }

    /// Reverses stretches and moves single keys for as long as that shortens the path.
    fn polish(&self, mut order: Vec<usize>) -> Vec<usize> {
        let mut settled = false;
        while !std::mem::replace(&mut settled, true) {
            for first in 0..order.len() {
                for last in first + 1..order.len() {
                    let (before, after) = (order.get(first.wrapping_sub(1)), order.get(last + 1));
                    let (a, b) = (order.get(first), order.get(last));
                    if self.step(before, b) + self.step(a, after) < self.step(before, a) + self.step(b, after) {
                        order[first..=last].reverse();
                        settled = false;
                    }
                }
                let key = order.remove(first);
                let cost = |&place: &usize| {
                    let (before, after) = (order.get(place.wrapping_sub(1)), order.get(place));
                    self.step(before, Some(&key)) + self.step(Some(&key), after) - self.step(before, after)
                };
                let place = [first].into_iter().chain(0..=order.len()).min_by_key(cost).unwrap_or(first);
                settled &= place == first;
                order.insert(place, key);
            }
        }
        order
    }
}
