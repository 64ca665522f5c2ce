//! JPEG's coded data as bits, and its Huffman codes (Annex C and F.2.2).

/// Codes of up to so many bits, which are nearly all, are found in one step.
const QUICK_BITS: usize = 10;

/// The data between two markers, without its stuffed bytes.
#[derive(Default)]
pub(super) struct Bits {
    bytes: Vec<u8>,
    length: usize,
    position: usize,
}

impl Bits {
    /// Takes `data` up to its next marker.
    pub fn refill(&mut self, data: &mut &[u8]) {
        self.bytes.clear();
        loop {
            let plain = memchr::memchr(0xff, data).unwrap_or(data.len());
            self.bytes.extend_from_slice(&data[..plain]);
            *data = &data[plain..];
            match *data {
                [0xff, 0x00, rest @ ..] => *data = rest,
                [0xff, 0xff, ..] => {
                    *data = &data[1..];
                    continue;
                }
                _ => break,
            }
            self.bytes.push(0xff);
        }
        self.length = self.bytes.len().saturating_mul(8);
        self.position = 0;
        self.bytes.extend([0; 4]);
    }

    /// The next 16 bits; zeros past the end.
    #[inline]
    fn peek(&self) -> usize {
        let word = self.bytes.get(self.position / 8..).and_then(<[u8]>::first_chunk);
        (word.map_or(0, |&word| u32::from_be_bytes(word)) << (self.position % 8) >> 16) as usize
    }

    #[inline]
    pub fn skip(&mut self, count: usize) {
        self.position += count;
    }

    pub fn take(&mut self, count: usize) -> usize {
        let value = self.peek() >> (16 - count);
        self.skip(count);
        value
    }

    /// Whether more than padding is left.
    pub fn has_more(&self) -> bool {
        self.bytes.iter().skip(self.position / 8 + 2).any(|&byte| byte != 0)
    }

    /// Whether all that is left are the ones that fill the last byte.
    pub fn is_at_end(&self) -> bool {
        let left = self.length.saturating_sub(self.position);
        left < 8 && self.peek() >> (16 - left) == (1 << left) - 1
    }

    pub fn has_run_out(&self) -> bool {
        self.position > self.length
    }
}

pub(super) struct Table {
    /// By the next bits: the code's length, or 0 if it is longer, and its symbol.
    quick: Box<[[u8; 2]; 1 << QUICK_BITS]>,
    /// The longer codes in order: the 16-bit value at which each ends, its length and its symbol.
    slow: Vec<(usize, [u8; 2])>,
}

impl Table {
    /// A table, and the bytes that define it.
    pub fn read(definition: &[u8]) -> Option<(Self, usize)> {
        let (counts, symbols) = definition.split_first_chunk::<16>()?;
        let mut table = Self { quick: Box::new([[0; 2]; 1 << QUICK_BITS]), slow: Vec::new() };
        let mut symbols = symbols.iter();
        let mut start = 0;
        for (length, &count) in (1..).zip(counts) {
            for _ in 0..count {
                let code = [length, *symbols.next()?];
                let end = start + (1 << (16 - length));
                if usize::from(length) <= QUICK_BITS {
                    table
                        .quick
                        .get_mut(start >> (16 - QUICK_BITS)..end >> (16 - QUICK_BITS))?
                        .fill(code);
                } else {
                    table.slow.push((end, code));
                }
                start = end;
            }
        }
        Some((table, definition.len() - symbols.len()))
    }

    /// The next symbol's two halves: a run of zeros, and a number of bits.
    #[inline]
    pub fn next(&self, bits: &mut Bits) -> Option<(usize, usize)> {
        let ahead = bits.peek();
        let [length, symbol] = match self.quick[ahead >> (16 - QUICK_BITS)] {
            [0, _] => self.slow.get(self.slow.partition_point(|(end, _)| *end <= ahead))?.1,
            code => code,
        };
        bits.skip(length.into());
        Some((usize::from(symbol >> 4), usize::from(symbol & 15)))
    }
}
