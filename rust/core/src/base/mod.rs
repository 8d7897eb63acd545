//! What every other layer builds on: types, errors, working memory and tuning.

pub(crate) mod element;
pub(crate) mod error;
pub(crate) mod float_mode;
pub(crate) mod heap;
pub(crate) mod lender;
pub(crate) mod op;
pub(crate) mod ranges;
pub(crate) mod scratch;
pub(crate) mod tuning;

pub(crate) use element::{
    Arithmetic, Element, ElementType, Scalar, with_element, with_float, with_type, with_width,
};
pub(crate) use error::{Error, ErrorKind, Result, invalid, out_of_bounds, require};
pub(crate) use heap::{Zeros, try_grow, try_list, try_with_capacity, try_zeroed};
pub(crate) use op::Op;
pub(crate) use ranges::{for_each_block, pieces};
pub(crate) use scratch::{Scratch, Workspace, Workspaces};
