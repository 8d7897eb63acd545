//! Finding the memory of a buffer.

use tilefold::{Error, ErrorKind, Result};

use crate::env::{Buffer, Env, Longs, Object};
use crate::tag::{self, Primitive};

pub fn address(env: Env, buffer: Buffer) -> Result<i64> {
    Ok(env.direct_address(buffer).ok_or_else(hidden)?.expose_provenance() as i64)
}

/// A read-only heap buffer, or a typed view of heap bytes, gives Java code no way to its array. Its
/// fields do, and so spare each call a copy of all that a view spans. Java checks the answer.
pub fn hidden_array(env: Env, buffer: Buffer, kind: i32, start: Longs) -> Result<Object> {
    let (buffer, kind) = (buffer.into(), tag::primitive(kind)?);
    let find = || {
        let bytes = env.object_field(buffer, c"bb", c"Ljava/nio/ByteBuffer;");
        let (owner, kind) = bytes.map_or((buffer, kind), |bytes| (bytes, Primitive::Byte));
        let classes = [c"[B", c"[S", c"[I", c"[J", c"[F", c"[D", c"[Z", c"[C"];
        let array = env.object_field(owner, c"hb", classes[kind as usize])?;
        let distance = env.long_field(buffer, c"address")? - env.long_field(owner, c"address")?;
        Some((array, i64::from(env.int_field(owner, c"offset")?) * kind.width() as i64 + distance))
    };
    let (array, first) = find().ok_or_else(hidden)?;
    env.set_longs(start, &[first]);
    Ok(array)
}

fn hidden() -> Error {
    Error::new(ErrorKind::Unsupported, "this JVM hides the memory of the buffer")
}
