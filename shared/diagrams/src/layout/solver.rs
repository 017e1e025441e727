//! Integer positions under rules of the form "b is at least d past a".

/// A variable plus a constant.
#[derive(Clone, Copy, PartialEq)]
pub struct Term {
    pub variable: usize,
    pub offset: i32,
}

impl Term {
    pub fn plus(self, offset: i32) -> Self {
        Self { offset: self.offset + offset, ..self }
    }
}

/// A wish that `term` be midway between the two terms of `between`.
pub struct Wish {
    pub term: Term,
    pub between: [Term; 2],
    pub weight: i64,
}

struct Rule {
    /// The lesser variable and the greater.
    ends: [usize; 2],
    distance: i32,
    /// The rule added before this one at each of its ends.
    earlier: [Option<u32>; 2],
}

/// The values always satisfy every rule, and stay between 0 and `limit`.
#[derive(Default)]
pub struct Solver {
    values: Vec<i32>,
    /// How much room each variable needs after it.
    sizes: Vec<i32>,
    /// The least and the most that each variable may be.
    bounds: Vec<(i32, i32)>,
    /// What stands for each variable: itself, until [`Solver::centre`] fuses those that were equated.
    aliases: Vec<Term>,
    equal: Vec<(usize, usize)>,
    limit: i32,
    rules: Vec<Rule>,
    latest: Vec<[Option<u32>; 2]>,
    /// Old values, to undo a change that fails.
    trail: Vec<(usize, i32)>,
}

impl Solver {
    pub fn new(limit: i32) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn variable(&mut self, size: i32) -> Term {
        self.values.push(0);
        self.sizes.push(size);
        self.bounds.push((0, self.limit - size));
        self.latest.push([None; 2]);
        let term = Term { variable: self.values.len() - 1, offset: 0 };
        self.aliases.push(term);
        term
    }

    pub fn value(&self, term: Term) -> i32 {
        let term = self.resolve(term);
        self.values[term.variable] + term.offset
    }

    fn resolve(&self, term: Term) -> Term {
        self.aliases[term.variable].plus(term.offset)
    }

    pub fn extent(&self) -> i32 {
        self.aliases.iter().zip(&self.sizes).map(|(&term, size)| self.value(term) + size).max().unwrap_or(0)
    }

    /// Requires `a <= b`. If that fails the solver is of no more use.
    pub fn require(&mut self, a: Term, b: Term) -> bool {
        let (ends, distance) = ([a.variable, b.variable], a.offset - b.offset);
        let earlier = [0, 1].map(|end| self.latest[ends[end]][end].replace(self.rules.len() as u32));
        self.rules.push(Rule { ends, distance, earlier });
        let least = self.values[a.variable] + distance;
        self.values[b.variable] >= least || self.push(b.variable, least, Some(a.variable))
    }

    /// Makes each pair equal from now on if all of them can be, and otherwise changes nothing.
    pub fn equate(&mut self, pairs: &[(Term, Term)]) -> bool {
        let met =
            self.attempt(|solver| pairs.iter().all(|&(a, b)| a == b || (solver.require(a, b) && solver.require(b, a))));
        self.equal.extend(pairs.iter().filter(|_| met).map(|(a, b)| (a.variable, b.variable)));
        met
    }

    /// Keeps what `change` requires if it succeeds, and otherwise changes nothing.
    pub fn attempt(&mut self, change: impl FnOnce(&mut Self) -> bool) -> bool {
        self.trail.clear();
        let rules = self.rules.len();
        let met = change(self);
        if !met {
            for rule in self.rules.drain(rules..).rev() {
                [0, 1].into_iter().for_each(|end| self.latest[rule.ends[end]][end] = rule.earlier[end]);
            }
            self.undo();
        }
        met
    }

    fn undo(&mut self) {
        self.trail.drain(..).rev().for_each(|(variable, value)| self.values[variable] = value);
    }

    /// Moves a variable, and all that it pushes along. Fails at the limits, or if `anchor` would have to move.
    fn push(&mut self, variable: usize, value: i32, anchor: Option<usize>) -> bool {
        let (end, sign) = if value > self.values[variable] { (0, 1) } else { (1, -1) };
        let mut next = self.trail.len();
        if !self.set(variable, value, anchor) {
            return false;
        }
        while let Some(&(moved, _)) = self.trail.get(next) {
            next += 1;
            let mut link = self.latest[moved][end];
            while let Some(rule) = link.map(|index| &self.rules[index as usize]) {
                let (other, wanted) = (rule.ends[1 - end], self.values[moved] + sign * rule.distance);
                link = rule.earlier[end];
                if (wanted - self.values[other]) * sign > 0 && !self.set(other, wanted, anchor) {
                    return false;
                }
            }
        }
        true
    }

    fn set(&mut self, variable: usize, value: i32, anchor: Option<usize>) -> bool {
        self.trail.push((variable, std::mem::replace(&mut self.values[variable], value)));
        Some(variable) != anchor && (self.bounds[variable].0..=self.bounds[variable].1).contains(&value)
    }

    /// Until now everything has been as low as it can be. This puts each variable in the middle of its play, and the
    /// whole in the middle of `limit`, which must be at least the extent. No rule may be added afterwards.
    pub fn centre(&mut self, limit: i32) {
        let extent = self.extent();
        let mut highest: Vec<i32> = self.sizes.iter().map(|size| extent - size).collect();
        let mut settled = false;
        while !std::mem::replace(&mut settled, true) {
            for Rule { ends: [a, b], distance, .. } in self.rules.iter().rev() {
                settled &= highest[*a] <= highest[*b] - distance;
                highest[*a] = highest[*a].min(highest[*b] - distance);
            }
        }
        self.limit = limit;
        self.values
            .iter_mut()
            .zip(highest)
            .for_each(|(value, high)| *value = (*value + high) / 2 + (limit - extent) / 2);
        self.fuse();
    }

    /// Makes one variable of each set that moves as one, so that a push has far fewer rules to pass along.
    fn fuse(&mut self) {
        let mut roots: Vec<usize> = (0..self.values.len()).collect();
        let root = |roots: &[usize], variable| {
            std::iter::successors(Some(variable), |&at| Some(roots[at]).filter(|&up| up != at))
                .last()
                .unwrap_or(variable)
        };
        for &(a, b) in &self.equal {
            let (a, b) = (root(&roots, a), root(&roots, b));
            roots[a.max(b)] = a.min(b);
        }
        self.bounds.fill((i32::MIN, i32::MAX));
        for variable in 0..roots.len() {
            let root = roots[roots[variable]];
            roots[variable] = root;
            let offset = self.values[variable] - self.values[root];
            self.aliases[variable] = Term { variable: root, offset };
            let (least, most) = self.bounds[root];
            self.bounds[root] = (least.max(-offset), most.min(self.limit - self.sizes[variable] - offset));
        }
        let fused = self.rules.drain(..).filter_map(|Rule { ends, distance, .. }| {
            let [a, b] = ends.map(|end| self.aliases[end]);
            (a.variable != b.variable).then_some((a.variable, b.variable, b.offset - a.offset - distance))
        });
        let mut fused: Vec<_> = fused.collect();
        fused.sort_unstable();
        fused.dedup_by_key(|rule| (rule.0, rule.1));
        self.latest.fill([None; 2]);
        for (a, b, slack) in fused {
            self.require(self.aliases[a], self.aliases[b].plus(slack));
        }
    }

    /// Twice the distance from a resolved wish's term to where it should be.
    fn miss(&self, wish: &Wish) -> i32 {
        let value = |term: Term| self.values[term.variable] + term.offset;
        value(wish.between[0]) + value(wish.between[1]) - 2 * value(wish.term)
    }

    /// Moves things for as long as that brings the wishes, taken together, nearer.
    pub fn relax(&mut self, wishes: &[Wish], rounds: usize) {
        let resolved = wishes.iter().map(|wish| Wish {
            term: self.resolve(wish.term),
            between: wish.between.map(|term| self.resolve(term)),
            weight: wish.weight,
        });
        let wishes: Vec<Wish> =
            resolved.filter(|wish| wish.between.iter().any(|term| term.variable != wish.term.variable)).collect();
        let cost =
            |solver: &Self| wishes.iter().map(|wish| wish.weight * i64::from(solver.miss(wish)).pow(2)).sum::<i64>();
        let mut least = cost(self);
        for _ in 0..rounds {
            let before = least;
            for wish in &wishes {
                for (terms, sign) in [(std::slice::from_ref(&wish.term), 1), (&wish.between[..], -1)] {
                    let mut step = sign * self.miss(wish) / 2;
                    while step != 0 {
                        if self.shift(terms, step) && cost(self) < least {
                            least = cost(self);
                            break;
                        }
                        self.undo();
                        step /= 2;
                    }
                }
            }
            if least == before {
                break;
            }
        }
    }

    /// Moves one or two terms by `step`. The caller undoes it if it fails.
    fn shift(&mut self, terms: &[Term], step: i32) -> bool {
        self.trail.clear();
        let targets = [terms[0], terms[terms.len() - 1]].map(|term| (term.variable, self.values[term.variable] + step));
        targets
            .into_iter()
            .all(|(variable, target)| (target - self.values[variable]) * step <= 0 || self.push(variable, target, None))
    }

    /// Moves `term` onto `target` if that leaves `target` where it is.
    pub fn snap(&mut self, term: Term, target: Term) -> bool {
        let met = self.shift(&[self.resolve(term)], self.value(target) - self.value(term))
            && self.value(term) == self.value(target);
        if !met {
            self.undo();
        }
        met
    }
}
