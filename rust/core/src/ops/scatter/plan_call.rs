//! One scatter along a plan's edges, however those are kept.

use super::{Values, edges::Edges, index::Index};
use crate::{base::*, exec::Engine, loops::scatter::Start, view::*};

/// Its arguments, but for the output.
#[derive(Clone, Copy)]
pub(super) struct PlanCall<'a> {
    pub engine: &'a Engine,
    pub op: Op,
    pub start: Start,
    pub values: &'a View<'a>,
    pub weights: Option<&'a View<'a>>,
    pub out_size: usize,
}

impl PlanCall<'_> {
    /// Whether the values are derived, and too large to stage as `element`s.
    pub fn is_computed(&self, element: ElementType) -> bool {
        let bytes = || self.engine.weigh(self.values.layout().size() * element.width());
        self.values.recipe().is_some() && bytes() > MOST_STAGED_BYTES
    }

    /// Calls `visit` on the plan's edges from the `first`.
    pub fn with_edges<R>(
        &self,
        first: usize,
        pre: Option<&[i32]>,
        post: &[i32],
        visit: impl FnOnce(Edges<'_>) -> R,
    ) -> R {
        let Self { engine, values, weights, out_size, .. } = *self;
        let weights = weights.map(|all| all.clone().range(first..first + post.len()));
        let weights = weights.transpose().expect("each edge has one");
        let (pre, post) = (pre.map(View::new), View::new(post));
        let limit = values.layout().axes()[0].len;
        let picks = pre.as_ref().map(|view| Index { name: "pre", view, limit });
        let targets = Index { name: "post", view: &post, limit: out_size };
        let edges = Edges::new(engine, Values::Of(values), targets, values.layout().row_len());
        visit(Edges { picks, weights: weights.as_ref(), ..edges })
    }
}
