//! A grouped plan on values that are too large to stage: each edge's row is computed as it is needed.
//!
//! The edges of an output keep their order within a window, so a window is a list of edges like any other.

use super::arguments::Values;
use super::edges::Edges;
use super::index::{Index, MAX_SLOTS};
use crate::base::element::Element;
use crate::base::ranges::pieces;
use crate::base::scratch::Scratch;
use crate::base::tuning::STAGE;
use crate::exec::Engine;
use crate::loops::Kernel;
use crate::loops::scatter::slots::{Slots, Start};
use crate::loops::scatter::teams::{Member, Team, teams};
use crate::view::View;

/// The edges of a window, and the view that they pick rows from.
pub(super) struct ComputedEdges<'a> {
    pub engine: &'a Engine,
    pub members: &'a [Member],
    pub sources: &'a [u32],
    pub weights: Option<View<'a>>,
    pub values: &'a View<'a>,
}

impl ComputedEdges<'_> {
    /// As [`Kernel::gather`].
    pub fn gather<T: Element>(&self, kernel: Kernel<T>, start: Start, out: &mut Slots<'_, T>) {
        if start == Start::Identity {
            self.members.iter().for_each(|member| out.row(member.slot).fill(kernel.identity()));
        }
        self.for_each_list(&mut |edges| {
            edges.for_each_batch(kernel, STAGE, &mut |batch| _ = kernel.scatter(batch, out));
        });
    }

    #[inline(never)]
    fn for_each_list(&self, visit: &mut dyn FnMut(&Edges<'_>)) {
        let Self { engine, members, sources, ref weights, values } = *self;
        let (rows, width) = (values.layout().axes()[0].len, values.layout().row_len());
        let (mut slots, mut room) = (teams(members).flat_map(Team::targets), Scratch::default());
        for piece in pieces(0..sources.len(), STAGE) {
            let post = room.take(piece.len());
            post.iter_mut().zip(&mut slots).for_each(|(target, slot)| *target = slot as i32);
            let (pre, post) =
                (View::new::<i32>(bytemuck::cast_slice(&sources[piece.clone()])), View::new(post));
            let weights = weights.clone().map(|all| all.range(piece).expect("each edge has one"));
            let targets = Index { name: "post", view: &post, limit: MAX_SLOTS };
            visit(&Edges {
                picks: Some(Index { name: "pre", view: &pre, limit: rows }),
                weights: weights.as_ref(),
                width,
                ..Edges::new(engine, Values::Of(values), targets)
            });
        }
    }
}
