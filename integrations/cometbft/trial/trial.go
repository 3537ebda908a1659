// Package trial takes a chain of CometBFT processes through three epochs, and checks what every node makes of it.
package trial

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"quorate.example/cometbft/app"
)

type trial struct {
	*network
	// early is encrypted in the first epoch, and sent in the last.
	early []byte
}

// Run runs the trial on loopback ports. It keeps the nodes' directories only if it fails.
func Run(ctx context.Context) error {
	root, err := os.MkdirTemp("", "quorate-cometbft-")
	if err != nil {
		return err
	}
	n, err := newNetwork(root, 3200, 2800, 2400, 1600, 0)
	if err != nil {
		return err
	}
	t := trial{network: n}
	for _, step := range []struct {
		title string
		run   func(context.Context) error
	}{
		{"Four validators make their keys in a run on the chain.", t.setUp},
		{"Clients send encrypted writes.", t.use},
		{"The stakes change, and node 4 is killed in the middle of the handover.", t.crash},
		{"Node 4 starts again, catches up, and finishes the handover.", t.recover},
		{"Node 5 fetches the chain, and takes the place of node 1.", t.replace},
		{"Every node must have the same state.", t.compare},
	} {
		fmt.Println(step.title)
		if err = step.run(ctx); err != nil {
			break
		}
	}
	for _, p := range n.nodes {
		err = errors.Join(err, p.checkAlive())
		p.kill()
	}
	if err == nil {
		return os.RemoveAll(root)
	}
	for _, p := range n.nodes {
		if output, err := os.ReadFile(p.logFile()); err == nil {
			fmt.Fprintf(os.Stderr, "--- the end of %s\n%s", p.logFile(), output[max(0, len(output)-4000):])
		}
	}
	return err
}

func (t *trial) setUp(ctx context.Context) (err error) {
	for _, p := range t.nodes[:4] {
		if err := t.start(ctx, p); err != nil {
			return err
		}
	}
	if err := t.awaitEpoch(ctx, 1, 8, 7, 6, 4, 0); err != nil {
		return err
	}
	t.mempool, err = t.trusted.PublicKey(app.MempoolKey)
	return err
}

func (t *trial) use(ctx context.Context) (err error) {
	if t.early, err = app.Write(chain, t.mempool, "early", "from the first epoch"); err != nil {
		return err
	}
	// Whoever could change a ciphertext and have it decrypted would read the original.
	changed := bytes.Clone(t.early)
	changed[len(changed)/2] ^= 1
	if refusal, err := t.submit(ctx, t.nodes[0], changed); !strings.Contains(refusal, "malformed") {
		return errors.Join(fmt.Errorf("the mempool says %q to a changed ciphertext", refusal), err)
	}
	return t.write(ctx)
}

func (t *trial) crash(ctx context.Context) error {
	if err := t.restake(ctx, 2000, 3200, 2800, 2000, 0); err != nil {
		return err
	}
	victim := t.nodes[3]
	isInRun := func() error {
		if victim.files("*.run") == 0 {
			return errors.New("node 4 is in no run")
		}
		return nil
	}
	if err := t.await(ctx, isInRun); err != nil {
		return err
	}
	victim.kill()
	// The others go on ordering and decrypting.
	return errors.Join(isInRun(), t.write(ctx), t.write(ctx))
}

func (t *trial) recover(ctx context.Context) error {
	if err := t.start(ctx, t.nodes[3]); err != nil {
		return err
	}
	if err := t.awaitEpoch(ctx, 2, 5, 8, 7, 5, 0); err != nil {
		return err
	}
	return t.write(ctx)
}

func (t *trial) replace(ctx context.Context) error {
	if err := t.start(ctx, t.nodes[4]); err != nil {
		return err
	}
	if err := t.restake(ctx, 0, 3200, 2800, 1600, 2400); err != nil {
		return err
	}
	if err := t.awaitEpoch(ctx, 3, 0, 8, 7, 4, 6); err != nil {
		return err
	}
	t.written["early"] = "from the first epoch"
	if err := t.send(ctx, t.nodes[4], t.early); err != nil {
		return err
	}
	return t.write(ctx)
}
