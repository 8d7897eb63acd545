use std::cell::Cell;
use std::ops::Deref;

use super::engines;
use crate::{ByteOrder, ElementType, ErrorKind, Layout, MAX_ELEMENTS, Op, Strided, View, ViewMut};

fn elements(view: &View<'_>) -> Vec<i32> {
    let mut copy = vec![0; view.layout().size()];
    engines()[0].copy(view, &mut ViewMut::new(&mut copy)).unwrap();
    copy
}

#[test]
fn ranges_shapes_and_strides_pick_the_right_elements() {
    let all = View::new(&[0, 1, 2, 3, 4, 5]);
    assert_eq!(elements(&all.clone().reshape(&[3, 2]).unwrap().range(1..3).unwrap()), [2, 3, 4, 5]);
    assert_eq!(elements(&all.clone().strided(5, &[2, 3], &[0, -2]).unwrap()), [5, 3, 1, 5, 3, 1]);
    assert_eq!(elements(&all.strided(4, &[], &[]).unwrap()), [4]);
}

#[test]
fn a_view_cannot_leave_the_one_that_it_is_made_from() {
    let middle = View::new(&[0; 6]).range(1..5).unwrap();
    for (offset, len, stride) in [
        (0, 2, -1),
        (0, 5, 1),
        (4, 1, 0),
        (0, 2, isize::MAX),
        (0, 3, isize::MIN),
        (usize::MAX, 1, 1),
    ] {
        let view = middle.clone().strided(offset, &[len], &[stride]);
        assert_eq!(view.unwrap_err().kind(), ErrorKind::OutOfBounds, "{offset} {len} {stride}");
    }
}

#[test]
fn the_limits_are_refused() {
    let broadcast = |shape: &[usize]| {
        Layout::new(ElementType::I8, ByteOrder::Native, 0, shape.iter().map(|&len| (len, 0)))
    };
    assert!(broadcast(&[MAX_ELEMENTS]).is_ok() && broadcast(&[1; 32]).is_ok());
    for shape in [&[MAX_ELEMENTS + 1][..], &[1 << 32, 1 << 32], &[usize::MAX; 2], &[1; 33]] {
        assert_eq!(broadcast(shape).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn an_output_that_could_overlap_itself_is_refused() {
    let input = View::new(&[1; 4]).reshape(&[2, 2]).unwrap();
    for (strides, is_allowed) in
        [([0, 1], false), ([1, 1], false), ([2, 2], false), ([1, 2], true), ([3, 2], true)]
    {
        let mut memory = [0; 8];
        let mut out = ViewMut::new(&mut memory).strided(0, &[2, 2], &strides).unwrap();
        assert_eq!(
            engines()[0].along(Op::Sum, &input, &[], &mut out).is_ok(),
            is_allowed,
            "{strides:?}"
        );
    }
}

#[test]
#[should_panic(expected = "out of range")]
fn memory_that_shrinks_after_its_check_is_not_read() {
    struct Shrinking(Cell<usize>);
    impl Deref for Shrinking {
        type Target = [u8];
        fn deref(&self) -> &[u8] {
            &[0; 64][..self.0.replace(1)]
        }
    }
    let layout = Layout::new(ElementType::I8, ByteOrder::Native, 0, [(64, 1)]).unwrap();
    Strided::with_layout(Shrinking(Cell::new(64)), layout).unwrap().as_slice::<i8>();
}

#[test]
fn a_derived_view_can_be_chosen_from_and_shaped() {
    let matrix = View::new(&[1, 5, 3, 8, 2, 6]).reshape(&[2, 3]).unwrap();
    let large = matrix.present_where(&matrix.greater_than(4).unwrap()).unwrap();
    let chosen = large.or_else(matrix.negate().unwrap()).unwrap();
    assert_eq!(elements(&chosen), [-1, 5, -3, 8, -2, 6]);
    assert_eq!(elements(&chosen.clone().transpose().unwrap().range(1..3).unwrap()), [5, -2, -3, 6]);
    assert_eq!(
        elements(&chosen.take(&View::new(&[2, 0]).reshape(&[2, 1]).unwrap(), 1).unwrap()),
        [-3, 8]
    );

    let mut validity = [0xff];
    let mut bits = ViewMut::bitmap(&mut validity, 1..7).unwrap();
    engines()[0].copy_to(&large.present().unwrap(), &mut bits).unwrap();
    assert_eq!(validity, [0b1101_0101]);
}

/// Steps overwrite each other only in rows of whole chunks. Elsewhere a last chunk would be computed twice.
#[test]
fn a_chain_of_steps_computes_each_element_once() {
    for [rows, len] in [[1, 31], [1, 32], [1, 33], [3, 64], [3, 95], [1, 4096 + 40], [70, 96]] {
        let values: Vec<i32> = (0..rows * len).map(|at| at as i32 % 23 - 9).collect();
        let column: Vec<i32> = (0..rows as i32).collect();
        let x = View::new(&values).reshape(&[rows, len]).unwrap();
        let y = View::new(&column).reshape(&[rows, 1]).unwrap();
        let chain = || -> crate::Result<View<'_>> {
            let shared =
                x.converted(ElementType::F32)?.times(3)?.converted(ElementType::F64)?.minus(&y)?;
            let kept = shared.plus(1)?.times(2)?.minus(&shared)?.negate()?;
            kept.present_where(&shared.greater_than(0)?)?.or_else(7)?.times(5)
        };
        let plain = |at: usize| {
            let shared = f64::from(3 * values[at] - column[at / len]);
            5.0 * if shared > 0.0 { -((shared + 1.0) * 2.0 - shared) } else { 7.0 }
        };
        let (view, expected) = (chain().unwrap(), Vec::from_iter((0..rows * len).map(plain)));
        for engine in engines() {
            let mut found = vec![f64::NAN; rows * len];
            engine.copy_to(&view, &mut ViewMut::new(&mut found)).unwrap();
            assert_eq!(found, expected, "{rows} rows of {len}");
        }
    }
}

#[test]
fn pairs_of_neighbours_are_copied_at_any_distance() {
    let values: Vec<i32> = (0..400).collect();
    for (first, pitch) in [(0, 4), (1, 4), (0, 3), (5, 0), (300, -6), (301, -2), (300, -5)] {
        let view = View::new(&values).strided(first, &[37, 2], &[pitch, 1]).unwrap();
        let place = |at: isize| (first as isize + at / 2 * pitch + at % 2) as i32;
        assert_eq!(elements(&view), Vec::from_iter((0..74).map(place)), "{first}, {pitch}");
    }
}
