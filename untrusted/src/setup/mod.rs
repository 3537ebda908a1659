//! Set-up and handover.
