package quorate_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"quorate.example/quorate"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// A client encrypts a payment, and two of four members decrypt it.
func Example() {
	directory := must(os.MkdirTemp("", "committee"))
	defer os.RemoveAll(directory)

	// Four members in one process. Real ones come from "quorate setup", or from a Run.
	backend := must(quorate.Software())
	keys := []quorate.KeySpec{{Name: "mempool", Scheme: "standard-encryption", Quorum: 2}}
	if err := quorate.SetupLocal(directory, []uint16{1, 1, 1, 1}, 1, keys, backend); err != nil {
		log.Panic(err)
	}

	// The client needs only the public key.
	committee := must(quorate.ParseCommittee(must(os.ReadFile(filepath.Join(directory, "committee.json")))))
	label := []byte("chain 7")
	ciphertext := must(must(committee.PublicKey("mempool")).Encrypt(label, []byte("pay 10 to account 4")))

	// Once it is ordered, each member sends its share. Here all go to the first.
	var collectors []*quorate.Collector
	for _, id := range []string{"1", "3"} {
		member := must(quorate.OpenMember(filepath.Join(directory, id), backend))
		defer member.Close()
		key := must(member.Key("mempool", quorate.Decrypt))
		defer key.Close()
		collector := must(key.Collector(quorate.Ciphertext(label, ciphertext)))
		defer collector.Close()

		collectors = append(collectors, collector)
		if err := collectors[0].Insert(must(collector.Share())); err != nil {
			log.Panic(err)
		}
	}
	if result := must(collectors[0].Poll()); result != nil && result.Outputs[0].Flaw == quorate.NoFlaw {
		fmt.Printf("%s\n", result.Outputs[0].Value)
	}
	// Output: pay 10 to account 4
}

func ExampleApportion() {
	shared := must(quorate.Apportion([]uint64{2900, 2600, 2000, 1500, 990, 10}, 20, 6))
	fmt.Println(shared.Weights, shared.LeastStake[7])
	// Output: [5 5 4 3 2 1] 3000
}
