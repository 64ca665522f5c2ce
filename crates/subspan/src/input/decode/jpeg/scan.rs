//! Counts one scan's codes off against its blocks, without working out any pixel.

use super::huffman::{Bits, Table};
use crate::shape::Size;

/// The last of a block's coefficients.
const LAST: usize = 63;
/// With no bits, a run of this length means sixteen zeros, and a shorter one the end of a block.
const SIXTEEN_ZEROS: usize = 15;

pub(super) struct Layout {
    pub size: Size,
    pub components: Vec<Component>,
    pub is_progressive: bool,
}

pub(super) struct Component {
    id: u8,
    /// Its blocks in one unit of an interleaved scan.
    sampling: Size,
    /// A bit for each coefficient that has been sent in full.
    finished: u64,
    /// For each block of a progressive picture, a bit for each coefficient that is not zero.
    nonzero: Vec<u64>,
}

impl Component {
    pub fn new(&[id, sampling, _]: &[u8; 3]) -> Self {
        let sampling =
            Size::new(usize::from(sampling & 15).max(1), usize::from(sampling >> 4).max(1));
        Self { id, sampling, finished: 0, nonzero: Vec::new() }
    }
}

impl Layout {
    pub fn is_complete(&self) -> bool {
        self.components.iter().all(|component| component.finished == u64::MAX)
    }

    /// The blocks of a component with this sampling (A.1.1).
    fn blocks(&self, sampling: Size) -> usize {
        let along = |axis: fn(Size) -> usize| {
            let most = self.components.iter().map(|component| axis(component.sampling)).max();
            (axis(self.size) * axis(sampling)).div_ceil(8 * most.unwrap_or(1))
        };
        along(|size| size.height) * along(|size| size.width)
    }
}

/// One component's place in the layout, and its tables.
struct Member<'a> {
    component: usize,
    dc: Option<&'a Table>,
    ac: Option<&'a Table>,
}

pub(super) struct Scan<'a> {
    members: Vec<Member<'a>>,
    /// The coefficients that it sends.
    first: usize,
    last: usize,
    /// Whether it adds a bit to coefficients that earlier scans began, and whether that is their last.
    refines: bool,
    finishes: bool,
    is_progressive: bool,
    /// Blocks still to come that have no new coefficient.
    empty_blocks: usize,
}

impl<'a> Scan<'a> {
    pub fn new(header: &[u8], layout: &Layout, tables: &'a [Option<Table>; 8]) -> Option<Self> {
        let [1..=4, members @ .., first, last, precision] = header else {
            return None;
        };
        let mut found: Vec<Member<'_>> = Vec::new();
        for &[id, choice] in members.as_chunks().0 {
            // Some writers give several components one id.
            let is_free = |place: &usize| found.iter().all(|member| member.component != *place);
            let mut places = (0..layout.components.len()).filter(is_free);
            found.push(Member {
                component: places.find(|&place| layout.components[place].id == id)?,
                dc: tables[usize::from(choice >> 4 & 3)].as_ref(),
                ac: tables[usize::from(4 + (choice & 3))].as_ref(),
            });
        }
        let is_progressive = layout.is_progressive;
        let (first, last, precision) = if is_progressive {
            (usize::from(*first), usize::from(*last), *precision)
        } else {
            (0, LAST, 0)
        };
        (first <= last && last <= LAST).then_some(Self {
            members: found,
            first,
            last,
            refines: precision >> 4 > 0,
            finishes: precision & 15 == 0,
            is_progressive,
            empty_blocks: 0,
        })
    }

    /// Passes over the scan's `data`. It is `None` if that does not hold every block.
    pub fn pass(
        mut self,
        layout: &mut Layout,
        restart_interval: usize,
        data: &mut &[u8],
    ) -> Option<()> {
        let is_interleaved = self.members.len() > 1;
        let leader = self.members.first()?.component;
        let units = layout.blocks(if is_interleaved {
            Size::new(1, 1)
        } else {
            layout.components[leader].sampling
        });
        if self.first > 0 {
            layout.components[leader].nonzero.resize(units, 0);
        }
        let interval = if restart_interval > 0 { restart_interval } else { units };
        let mut bits = Bits::default();
        for (number, start) in (0..units).step_by(interval).enumerate() {
            if number > 0 {
                *data = data.strip_prefix(&[0xff, 0xd0 + ((number - 1) % 8) as u8])?;
            }
            bits.refill(data);
            self.empty_blocks = 0;
            for unit in start..units.min(start + interval) {
                self.unit(layout, unit, &mut bits)?;
            }
            // Cameras, which never write progressive files, may leave stray bytes behind a whole
            // picture. Whole units that are left over mean that earlier ones were misread.
            if bits.has_more()
                && (self.is_progressive || self.rest_is_whole_units(layout, &mut bits))
            {
                return None;
            }
        }
        for member in self.members.iter().filter(|_| self.finishes) {
            layout.components[member.component].finished |= between(self.first, self.last);
        }
        Some(())
    }

    fn unit(&mut self, layout: &mut Layout, number: usize, bits: &mut Bits) -> Option<()> {
        for place in 0..self.members.len() {
            let component = &mut layout.components[self.members[place].component];
            for _ in 0..if self.members.len() > 1 { component.sampling.pixels() } else { 1 } {
                self.block(place, bits, component.nonzero.get_mut(number).unwrap_or(&mut 0))?;
            }
        }
        (!bits.has_run_out()).then_some(())
    }

    fn rest_is_whole_units(&mut self, layout: &mut Layout, bits: &mut Bits) -> bool {
        while self.unit(layout, 0, bits).is_some() {
            if bits.is_at_end() {
                return true;
            }
        }
        false
    }

    fn block(&mut self, member: usize, bits: &mut Bits, nonzero: &mut u64) -> Option<()> {
        let Member { dc, ac, .. } = self.members[member];
        if self.first == 0 {
            let length = if self.refines { 1 } else { dc?.next(bits)?.1 };
            bits.skip(length);
        }
        match self.last {
            0 => Some(()),
            _ if self.refines => self.refined_coefficients(ac?, bits, nonzero),
            _ => self.new_coefficients(ac?, bits, nonzero),
        }
    }

    /// F.2.2.2 and G.1.2.2.
    fn new_coefficients(
        &mut self,
        table: &Table,
        bits: &mut Bits,
        nonzero: &mut u64,
    ) -> Option<()> {
        if self.empty_blocks > 0 {
            self.empty_blocks -= 1;
            return Some(());
        }
        let mut next = self.first.max(1);
        while next <= self.last {
            match table.next(bits)? {
                (SIXTEEN_ZEROS, 0) => next += 16,
                (run, 0) => {
                    if self.is_progressive {
                        self.empty_blocks = (1 << run) - 1 + bits.take(run);
                    }
                    break;
                }
                (run, _) if next + run > self.last => return None,
                (run, length) => {
                    *nonzero |= 1 << (next + run);
                    next += run + 1;
                    bits.skip(length);
                }
            }
        }
        Some(())
    }

    /// G.1.2.3: runs count only zeros, and every other coefficient that is passed takes one bit.
    fn refined_coefficients(
        &mut self,
        table: &Table,
        bits: &mut Bits,
        nonzero: &mut u64,
    ) -> Option<()> {
        let mut ahead = between(self.first, self.last);
        while self.empty_blocks == 0 && ahead != 0 {
            let (run, length) = table.next(bits)?;
            if length == 0 && run < SIXTEEN_ZEROS {
                self.empty_blocks = (1 << run) + bits.take(run);
                break;
            }
            let zeros = (0..run).fold(ahead & !*nonzero, |zeros, _| zeros & zeros.wrapping_sub(1));
            if zeros == 0 && length > 0 {
                return None;
            }
            let passed = ahead & (zeros ^ zeros.wrapping_sub(1));
            bits.skip(length + (passed & *nonzero).count_ones() as usize);
            if length > 0 {
                *nonzero |= passed & zeros;
            }
            ahead &= !passed;
        }
        if self.empty_blocks > 0 {
            bits.skip((ahead & *nonzero).count_ones() as usize);
            self.empty_blocks -= 1;
        }
        Some(())
    }
}

/// Bits `first` to `last`.
fn between(first: usize, last: usize) -> u64 {
    u64::MAX << first & u64::MAX >> (LAST - last)
}
