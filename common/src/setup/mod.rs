//! The public side of set-up and handover.
