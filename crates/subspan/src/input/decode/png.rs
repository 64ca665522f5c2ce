//! A PNG file's chunks, some of which the decoder never reaches.

const SIGNATURE_BYTES: usize = 8;
/// A chunk's length, kind and checksum.
pub(crate) const FRAMING_BYTES: usize = 12;

/// The first chunk of this kind, and the bytes before it.
pub(crate) fn find_chunk<'a>(png: &'a [u8], kind: &[u8; 4]) -> Option<(&'a [u8], &'a [u8])> {
    let mut at = SIGNATURE_BYTES;
    loop {
        let (length, rest) = png.get(at..)?.split_first_chunk()?;
        let (found, rest) = rest.split_first_chunk::<4>()?;
        let body = rest.get(..u32::from_be_bytes(*length) as usize)?;
        if found == kind {
            return Some((body, &png[..at]));
        }
        at += FRAMING_BYTES + body.len();
    }
}
