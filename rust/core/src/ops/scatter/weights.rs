//! The weights of a plan's edges.

use crate::view::View;

/// A weight for each edge of a plan.
#[derive(Clone, Debug, PartialEq)]
pub enum EdgeWeights {
    /// For outputs of `f32` or `f64`.
    F32(Vec<f32>),
    /// For outputs of `f64`.
    F64(Vec<f64>),
}

impl EdgeWeights {
    /// The weights along one axis.
    pub fn view(&self) -> View<'_> {
        match self {
            Self::F32(weights) => View::new(weights),
            Self::F64(weights) => View::new(weights),
        }
    }
}

/// Makes `Ok` [`EdgeWeights`] of the type of a floating `$view` from `$body`, which is a `Vec<$W>`.
macro_rules! weights_like {
    ($view:expr, $W:ident => $body:expr) => {
        Ok(if $view.layout().element_type() == $crate::ElementType::F32 {
            type $W = f32;
            EdgeWeights::F32($body)
        } else {
            type $W = f64;
            EdgeWeights::F64($body)
        })
    };
}

pub(super) use weights_like;
