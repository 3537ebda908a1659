//! Evidence against a FROST share, as anyone can write it.

use quorate::Evidence;
use quorate_common::internal::base::message::Bytes;
use quorate_common::internal::calls::Codec;
use quorate_common::internal::ticket::InteractiveKey;

use super::host::{task, ticket};
use super::*;

#[test]
fn a_signed_wrong_share_convicts_only_a_signer_of_a_sound_ticket_and_only_in_its_one_form() {
    let dealer = dealer(ED25519, 3, 1, 2);
    let (members, committee) = (members(&dealer, &[]), dealer.committee().signed());
    let verify = |signers: usize, accused: u16, body_len: usize, correction: &[u8]| {
        let (task, ticket) = (task(Some(MESSAGE)), ticket(&members[..signers]));
        let name = ticket.name(&task.name(committee));
        let (header, mut body) =
            (InteractiveKey::new(committee, 0).unwrap().header(id(accused), &name), vec![1; body_len]);
        dealer.vouch(&header, &mut body).unwrap();
        let share = [&header.to_bytes()[..], &Bytes::from(body).to_bytes()].concat();
        let parts = (Bytes::from(share), Bytes::from((task, ticket).to_bytes())).to_bytes();
        let bytes = [&b"QRev\x01"[..], &parts, &[u8::from(!correction.is_empty())], correction].concat();
        Evidence::from_bytes(&bytes).unwrap().verify(dealer.committee())
    };
    assert_eq!(verify(2, 2, 96, &[]), Ok(id(2)));
    // A signer too many, a member who is no signer, a byte to spare, and a decryption's correction.
    for verdict in [
        verify(3, 2, 96, &[]),
        verify(2, 3, 96, &[]),
        verify(2, 2, 97, &[]),
        verify(2, 2, 96, &[0; 4 + 32 + 96]),
    ] {
        assert_says(verdict, "does not show a signed share to be wrong");
    }
}
