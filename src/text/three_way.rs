//! The three versions of a merge.

use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Base,
    Ours,
    Theirs,
}

impl Side {
    pub const ALL: [Side; 3] = [Side::Base, Side::Ours, Side::Theirs];
    pub const BRANCHES: [Side; 2] = [Side::Ours, Side::Theirs];

    /// The other branch.
    pub fn other(self) -> Side {
        if self == Side::Ours { Side::Theirs } else { Side::Ours }
    }
}

/// Something as the common ancestor has it, and as each of the two branches does.
#[derive(Clone, Copy, Default)]
pub struct ThreeWay<T> {
    pub base: T,
    pub ours: T,
    pub theirs: T,
}

impl<T> ThreeWay<T> {
    pub fn from_fn(mut make: impl FnMut(Side) -> T) -> Self {
        ThreeWay { base: make(Side::Base), ours: make(Side::Ours), theirs: make(Side::Theirs) }
    }

    pub fn try_from_fn<E>(mut make: impl FnMut(Side) -> Result<T, E>) -> Result<Self, E> {
        Ok(ThreeWay { base: make(Side::Base)?, ours: make(Side::Ours)?, theirs: make(Side::Theirs)? })
    }

    pub fn map<'a, U>(&'a self, mut convert: impl FnMut(&'a T) -> U) -> ThreeWay<U> {
        ThreeWay::from_fn(|side| convert(&self[side]))
    }
}

impl<T: PartialEq> ThreeWay<T> {
    /// The branch whose value a merge takes. None if the two changed it in different ways.
    pub fn winner(&self) -> Option<Side> {
        if self.theirs == self.base || self.theirs == self.ours {
            Some(Side::Ours)
        } else {
            (self.ours == self.base).then_some(Side::Theirs)
        }
    }
}

impl<T> Index<Side> for ThreeWay<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Base => &self.base,
            Side::Ours => &self.ours,
            Side::Theirs => &self.theirs,
        }
    }
}

impl<T> IndexMut<Side> for ThreeWay<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Base => &mut self.base,
            Side::Ours => &mut self.ours,
            Side::Theirs => &mut self.theirs,
        }
    }
}
