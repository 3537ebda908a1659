package quorate_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"quorate.example/quorate"
)

var (
	software = must(quorate.Software())
	label    = []byte("chain 7")
	block    = quorate.Message([]byte("block 7"))
)

// fixture reads a file that Rust wrote. Its committee has a key of every scheme, with a quorum of three of four.
func fixture(t *testing.T, name string) []byte {
	t.Helper()
	return must(os.ReadFile(filepath.Join(fixtureRoot(t), name)))
}

func fixtureRoot(t *testing.T) string {
	t.Helper()
	root := os.Getenv("QUORATE_FIXTURE")
	if root == "" {
		t.Fatal("QUORATE_FIXTURE is not set; run `make test-go`")
	}
	return root
}

func open(t testing.TB, root string, count int) []*quorate.Member {
	t.Helper()
	members := make([]*quorate.Member, count)
	for i := range members {
		members[i] = must(quorate.OpenMember(filepath.Join(root, strconv.Itoa(i+1)), software))
		t.Cleanup(func() { ok(t, members[i].Close()) })
	}
	return members
}

func start(member *quorate.Member, key string, purpose quorate.Purpose, input quorate.Input) *quorate.Collector {
	return must(must(member.Key(key, purpose)).Collector(input))
}

// combine inserts each member's share at the first, and polls that.
func combine(t *testing.T, members []*quorate.Member, key string, purpose quorate.Purpose, input quorate.Input) *quorate.Result {
	t.Helper()
	collector := start(members[0], key, purpose, input)
	for _, member := range members {
		ok(t, collector.Insert(must(start(member, key, purpose, input).Share())))
	}
	return must(collector.Poll())
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, code quorate.Code, words string, err error) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %#v, want code %d and %q", err, code, words)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func same(t *testing.T, got, want []byte) {
	t.Helper()
	if !bytes.Equal(got, want) {
		t.Fatalf("got %x, want %x", got, want)
	}
}

func flipped(data []byte, fromEnd int) []byte {
	changed := bytes.Clone(data)
	changed[len(changed)-fromEnd] ^= 1
	return changed
}
