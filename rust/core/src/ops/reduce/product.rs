//! Floating products of groups.

use crate::loops::product::{Levels, Product, Products, Scaled};
use crate::ops::sequence::extend;
use crate::{base::*, groups::*, loops::*, simd::*, view::*};

/// The needs of a product of `input`, whose loops want many groups side by side.
pub fn product_needs<T: Element>(kernel: Kernel<T>, input: &Source<T>, grid: &Grid) -> Needs {
    Needs {
        widths: PRODUCT_LANES..PRODUCT_LANES,
        least_columns: 2,
        short: 16 * kernel.tile(),
        whole: [kernel.span(BLOCK_LEVEL); 2],
        packed: STAGE,
        ..Needs::rows(input.cost(grid.has_neighbours()) + 3 * size_of::<T>())
    }
}

/// Stores the product of each group.
pub fn products<T: Real>(kernel: Kernel<T>, source: &Source<T>, batch: &mut Batch, out: &mut [T]) {
    if matches!(batch.part.arrangement, Arrangement::Rows) {
        for (group, result) in out.iter_mut().enumerate() {
            let mut product = Product::new(kernel);
            extend(&mut product, &mut batch.narrowed(batch.part.group(group)), source);
            *result = product.levels.total::<T>().rounded();
        }
        return;
    }
    let update = |part: &Part<'_>, totals: &mut [Scaled]| {
        let (mut products, mut stage) = (Products::new(kernel), Scratch::default());
        part.for_each_strip(PRODUCT_LANES, &mut |strip, first| {
            let region = strip.region().transposed_if(!strip.runs_down());
            let width = strip.groups.len();
            products.restart(width);
            for rows in pieces(0..region.rows.len(), STAGE / width) {
                let piece = region.rows(rows.clone()).transposed_if(width == 1);
                products.take(Rows::dense(source.read(piece, &mut stage), width), rows.len(), None);
            }
            (0..width).for_each(|lane| totals[first + lane] = products.total(lane));
        });
    };
    let merge = |rows: &mut [Scaled], totals: &mut [Scaled]| {
        let width = totals.len();
        for (column, total) in totals.iter_mut().enumerate() {
            let mut levels = Levels::EMPTY;
            rows[column..].iter().step_by(width).for_each(|&entry| levels.push(kernel, 0, entry));
            *total = levels.total::<T>();
        }
    };
    let tree = Tree { leaf: kernel.tile(), radix: kernel.tile(), longest: usize::MAX };
    let mut room = Scratch::default();
    let totals = room.take_any(out.len());
    batch.fold(tree, totals, &update, &merge);
    out.iter_mut().zip(totals).for_each(|(result, total)| *result = total.rounded());
}
