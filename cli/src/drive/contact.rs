//! What is known of the links with one peer.

use crate::net::Link;

pub struct Contact {
    pub address: String,
    /// Its weight in the new committee. One who leaves has none.
    pub weight: usize,
    /// Our link to it.
    pub link: Option<Link>,
    /// Whether it has reached us.
    pub has_called: bool,
    /// What was last seen of its clock, if that is far enough off to matter.
    pub skew: Option<String>,
    /// How many lines were shown about it.
    pub lines: u32,
}

impl Contact {
    pub fn is_up(&self) -> bool {
        matches!(self.link, Some(Link::Up { .. }))
    }

    pub fn is_connected(&self) -> bool {
        self.is_up() && self.has_called
    }

    pub fn trouble(&self, id: u16) -> Option<String> {
        let address = &self.address;
        Some(match &self.link {
            Some(Link::Up { .. }) if self.has_called => return None,
            Some(Link::Up { .. }) => format!("member {id} answers, but has not reached this member"),
            Some(Link::RanBefore) => {
                format!("member {id} says that this operator has run this roster before")
            }
            None => format!("member {id} at {address}: no answer"),
            Some(Link::Down(why)) => format!("member {id} at {address}: {why}"),
            Some(Link::OtherRoster(theirs)) => {
                format!("member {id} has a different roster, with id {}", hex::encode(theirs))
            }
            Some(Link::Disowned) => {
                format!("member {id} has a different roster, without this operator's key")
            }
            Some(Link::WrongKey) => format!(
                "what answers at {address} does not hold member {id}'s operator key: a wrong address, a different roster, or a proxy that ends TLS instead of passing TCP through"
            ),
        })
    }
}
