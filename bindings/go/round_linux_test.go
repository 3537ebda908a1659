package quorate_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"quorate.example/quorate"
)

// BenchmarkRound compares one member's round, from its input to the result, with the same round in Rust, which
// the program that QUORATE_ROUND names runs. The two take turns on core 0, and `make bench-go` starts Go's other
// threads on core 1. Each pair of turns gives two ratios of processor time: that of the calling thread, which is how
// long a round takes, and that of the whole process.
func BenchmarkRound(b *testing.B) {
	for _, n := range []uint16{4, 33} {
		faults := (n - 1) / 3
		cases := []struct {
			purpose quorate.Purpose
			spec    quorate.KeySpec
		}{
			{quorate.Sign, quorate.KeySpec{Name: "standard-signature", Quorum: n - faults}},
			{quorate.Decrypt, quorate.KeySpec{Name: "standard-encryption", Quorum: faults + 1}},
			{quorate.Decrypt, quorate.KeySpec{Name: "split-encryption", Quorum: faults + 1}},
			{quorate.Coin, quorate.KeySpec{Name: "split-coin", Quorum: faults + 1}},
			{quorate.Sign, quorate.KeySpec{Name: "common-signature", Quorum: n - faults}},
			{quorate.Sign, quorate.KeySpec{Name: "mac-signature", Scheme: "common-signature", Approvals: "mac", Quorum: n - faults}},
			{quorate.Coin, quorate.KeySpec{Name: "mac-coin", Scheme: "common-coin", Approvals: "mac", Quorum: faults + 1}},
		}
		var keys []quorate.KeySpec
		for _, c := range cases {
			c.spec.Scheme = cmp.Or(c.spec.Scheme, c.spec.Name)
			keys = append(keys, c.spec)
		}
		root := b.TempDir()
		ok(b, quorate.SetupLocal(root, slices.Repeat([]uint16{1}, int(n)), faults, keys, software))
		members := open(b, root, int(n))
		for _, c := range cases {
			b.Run(fmt.Sprintf("n=%d/%s", n, c.spec.Name), func(b *testing.B) {
				compare(b, root, members[:c.spec.Quorum], c.spec.Name, c.purpose)
			})
		}
	}
}

func compare(b *testing.B, root string, quorum []*quorate.Member, name string, purpose quorate.Purpose) {
	label, data := []byte("bench"), make([]byte, 256)
	input := quorate.Message(data)
	switch purpose {
	case quorate.Decrypt:
		data = must(must(must(quorum[0].Committee()).PublicKey(name)).Encrypt(label, data))
		input = quorate.Ciphertext(label, data)
	case quorate.Coin:
		input = quorate.Toss(label, 7)
	}
	var shares [][]byte
	for _, member := range quorum[1:] {
		shares = append(shares, must(start(member, name, purpose, input).Share()))
	}
	key := must(quorum[0].Key(name, purpose))
	takeFirstCore()
	inRust := serve(b, filepath.Join(root, "1"), name, append([][]byte{data}, shares...))

	// Each turn starts with cold caches, so it must be long.
	inRust(100)
	rounds := int(100 * time.Millisecond / (inRust(100) / 100))
	var own, ofThread, ofProcess []float64
	for b.Loop() {
		rust := float64(inRust(rounds))
		thread, process := processorTime(threadClock), processorTime(processClock)
		for range rounds {
			round(key, input, shares)
		}
		thread, process = processorTime(threadClock)-thread, processorTime(processClock)-process
		own, ofThread, ofProcess = append(own, thread/float64(rounds)), append(ofThread, thread/rust), append(ofProcess, process/rust)
	}
	b.ReportMetric(median(own), "ns/op")
	b.ReportMetric(median(ofThread), "thread/rust")
	b.ReportMetric(median(ofProcess), "process/rust")
}

func round(key *quorate.Key, input quorate.Input, shares [][]byte) {
	collector := must(key.Collector(input))
	defer collector.Close()
	must(0, collector.Insert(must(collector.Share())))
	for _, share := range shares {
		must(0, collector.Insert(share))
	}
	if must(collector.Poll()) == nil {
		panic("a quorum gave no result")
	}
}

// serve starts the Rust side, and gives a function that has it run some rounds.
func serve(b *testing.B, member, key string, files [][]byte) func(rounds int) time.Duration {
	arguments, directory := []string{member, key}, b.TempDir()
	for i, content := range files {
		path := filepath.Join(directory, strconv.Itoa(i))
		ok(b, os.WriteFile(path, content, 0o600))
		arguments = append(arguments, path)
	}
	rust := exec.Command(os.Getenv("QUORATE_ROUND"), arguments...)
	rust.Stderr = os.Stderr
	requests, answers := must(rust.StdinPipe()), must(rust.StdoutPipe())
	ok(b, rust.Start())
	b.Cleanup(func() { ok(b, errors.Join(requests.Close(), rust.Wait())) })
	return func(rounds int) (spent time.Duration) {
		must(fmt.Fprintln(requests, rounds))
		must(fmt.Fscanln(answers, &spent))
		return spent
	}
}

// takeFirstCore moves this goroutine, and programs that it starts, to core 0. Its thread ends with it.
func takeFirstCore() {
	runtime.LockOSThread()
	cores := uint64(1)
	if _, _, errno := syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, 0, 8, uintptr(unsafe.Pointer(&cores))); errno != 0 {
		panic(errno)
	}
}

const processClock, threadClock = 2, 3

func processorTime(clock uintptr) (nanoseconds float64) {
	var spent syscall.Timespec
	if _, _, errno := syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&spent)), 0); errno != 0 {
		panic(errno)
	}
	return float64(spent.Nano())
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
