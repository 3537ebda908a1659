package quorate_test

import (
	"crypto/ed25519"
	"encoding/binary"
	"path/filepath"
	"strings"
	"testing"

	"quorate.example/quorate"
)

func TestACommitteeIsPinnedByItsFingerprint(t *testing.T) {
	json, trusted := fixture(t, "1/committee.json"), quorate.Fingerprint(fixture(t, "fingerprint"))
	fails(t, quorate.ErrVerification, "trusted", errorOf(quorate.PinCommittee(json, quorate.Fingerprint{})))
	fails(t, quorate.ErrInvalid, "committee", errorOf(quorate.PinCommittee(nil, trusted)))
	fails(t, quorate.ErrInvalid, "64 hex digits", errorOf(quorate.ParseFingerprint("abcd")))
	committee := must(quorate.PinCommittee(json, must(quorate.ParseFingerprint(trusted.String()))))
	same(t, must(committee.JSON()), json)
	info := must(committee.Info())
	if info.Fingerprint != trusted || info.Epoch != 1 || info.Size != 4 || info.Faults != 1 || info.Weighted {
		t.Fatalf("%+v", info)
	}
}

func TestEverySchemeGivesAResultThatItsPublicKeyAccepts(t *testing.T) {
	members := open(t, fixtureRoot(t), 3)
	committee := must(members[0].Committee())
	keys := must(committee.Info()).Keys
	if len(keys) < 17 {
		t.Fatalf("only %d keys", len(keys))
	}
	for _, spec := range keys {
		t.Run(spec.Name, func(t *testing.T) {
			public := must(quorate.ParsePublicKey(must(must(committee.PublicKey(spec.Name)).Bytes())))
			switch {
			case strings.Contains(spec.Scheme, "encryption"):
				ciphertext := must(public.Encrypt(label, []byte("pay 10")))
				ok(t, public.Check(label, ciphertext))
				fails(t, quorate.ErrMalformed, "label", public.Check(nil, ciphertext))
				output := combine(t, members, spec.Name, quorate.Decrypt, quorate.Ciphertext(label, ciphertext)).Outputs[0]
				same(t, output.Value, []byte("pay 10"))
				if !strings.Contains(spec.Scheme, "common") {
					same(t, must(public.DecryptWith(label, ciphertext, output.Witness)).Value, output.Value)
					fails(t, quorate.ErrVerification, "opening", errorOf(public.DecryptWith(label, ciphertext, flipped(output.Witness, 9))))
				}
			case strings.Contains(spec.Scheme, "coin"):
				output := combine(t, members, spec.Name, quorate.Coin, quorate.Toss(label, 7)).Outputs[0]
				if len(output.Value) != 32 {
					t.Fatalf("%+v", output)
				}
				if strings.Contains(spec.Scheme, "bls") {
					same(t, must(public.VerifyCoin(label, 7, output.Witness)), output.Value)
					fails(t, quorate.ErrVerification, "proof", errorOf(public.VerifyCoin(label, 8, output.Witness)))
				}
			default:
				signature := combine(t, members, spec.Name, quorate.Sign, block).Outputs[0].Value
				ok(t, public.Verify([]byte("block 7"), signature))
				fails(t, quorate.ErrVerification, "signature", public.Verify([]byte("block 8"), signature))
			}
		})
	}
}

func TestResultsAreThoseOfRustAndOfGo(t *testing.T) {
	members := open(t, fixtureRoot(t), 3)
	ciphertext := quorate.Ciphertext(label, fixture(t, "ciphertext"))
	same(t, combine(t, members, "split-encryption", quorate.Decrypt, ciphertext).Outputs[0].Value, []byte("pay 10"))
	coin := combine(t, members, "split-coin-bls", quorate.Coin, quorate.Toss(label, 7)).Outputs[0].Value
	same(t, coin, fixture(t, "coin"))
	same(t, binary.BigEndian.AppendUint64(nil, must(quorate.Pick(coin, 1_000_000))), fixture(t, "coin.pick"))

	raw := must(must(must(members[0].Committee()).PublicKey("common-signature")).Raw())
	if !ed25519.Verify(raw, []byte("block 7"), combine(t, members, "common-signature", quorate.Sign, block).Outputs[0].Value) {
		t.Fatal("crypto/ed25519 refuses the signature")
	}
	identity := must(quorate.ReadIdentity(filepath.Join(fixtureRoot(t), "identity.pem"), nil))
	same(t, must(identity.PublicKey()), ed25519.NewKeyFromSeed(seed(1)).Public().(ed25519.PublicKey))
}
