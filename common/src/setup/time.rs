//! A date, for code that has no clock and no `std`.

use core::time::Duration;

use crate::{Error, Result};

/// An instant from 1970 to the end of the year 9999, to the nanosecond.
///
/// ```
/// use std::time::{Duration, SystemTime};
/// use quorate::setup::UnixTime;
///
/// let in_an_hour = UnixTime::try_from(SystemTime::now() + Duration::from_hours(1))?;
/// assert!(in_an_hour > UnixTime::new(Duration::from_secs(1_700_000_000))?);
/// # Ok::<(), quorate::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnixTime(Duration);

/// The year 10000. With the longest round, no deadline before it can overflow a clock.
const END: Duration = Duration::from_secs(253_402_300_800);

fn out_of_range() -> Error {
    Error::invalid("time", "it must be in the years 1970 to 9999")
}

impl UnixTime {
    /// The instant this long after 1970-01-01T00:00:00Z, without leap seconds.
    pub fn new(since_1970: Duration) -> Result<Self> {
        (since_1970 < END).then_some(Self(since_1970)).ok_or_else(out_of_range)
    }

    /// The time since 1970.
    pub const fn get(self) -> Duration {
        self.0
    }
}

#[cfg(feature = "std")]
impl TryFrom<std::time::SystemTime> for UnixTime {
    type Error = Error;

    fn try_from(time: std::time::SystemTime) -> Result<Self> {
        Self::new(time.duration_since(std::time::UNIX_EPOCH).map_err(|_| out_of_range())?)
    }
}
