// Package node runs CometBFT with the application in one process.
package node

import (
	"context"
	"errors"
	"os"
	"time"

	abci "github.com/cometbft/cometbft/abci/types"
	"github.com/cometbft/cometbft/config"
	"github.com/cometbft/cometbft/libs/log"
	"github.com/cometbft/cometbft/mempool"
	comet "github.com/cometbft/cometbft/node"
	"github.com/cometbft/cometbft/p2p"
	"github.com/cometbft/cometbft/privval"
	"github.com/cometbft/cometbft/proxy"
	"github.com/cometbft/cometbft/types"

	"quorate.example/cometbft/app"
	"quorate.example/quorate"
)

// Options say where a node is. It dials its peers, and nobody else.
type Options struct {
	Home Home
	// P2P and RPC are where it listens, each as HOST:PORT.
	P2P, RPC string
	// Peers are ID@HOST:PORT, with commas between them.
	Peers string
}

func (o Options) config() *config.Config {
	c := o.Home.config()
	c.P2P.ListenAddress, c.RPC.ListenAddress = "tcp://"+o.P2P, "tcp://"+o.RPC
	c.P2P.PersistentPeers, c.P2P.PexReactor = o.Peers, false
	c.P2P.AddrBookStrict, c.P2P.AllowDuplicateIP = false, true
	c.TxIndex.Indexer = "null"

	// Quick blocks, for a local network. A slower one only needs more rounds.
	c.Consensus.TimeoutPropose, c.Consensus.TimeoutCommit = time.Second, 100*time.Millisecond
	c.Consensus.TimeoutPrevote, c.Consensus.TimeoutPrecommit = 200*time.Millisecond, 200*time.Millisecond
	c.Consensus.PeerGossipSleepDuration = 20 * time.Millisecond

	// A proposer then sees its whole mempool, so it can put every entry ahead of the writes.
	c.Mempool.MaxTxsBytes = 16 << 20
	// The cache would swallow an entry that is posted again. The application refuses replays itself.
	c.Mempool.CacheSize = 0
	return c
}

// Run runs a node until the context ends.
func Run(ctx context.Context, options Options) error {
	c := options.config()
	identity, err := quorate.ReadIdentity(options.Home.identity(), nil)
	if err != nil {
		return err
	}
	defer identity.Close()
	nodeKey, err := p2p.LoadNodeKey(c.NodeKeyFile())
	if err != nil {
		return err
	}
	signer := privval.LoadFilePV(c.PrivValidatorKeyFile(), c.PrivValidatorStateFile())
	output := log.NewTMLogger(log.NewSyncWriter(os.Stderr))
	logger := log.NewFilter(output, log.AllowError(), log.AllowInfoWith("module", "quorate"))
	application := app.New(logger.With("module", "quorate"))

	// This replays the stored blocks.
	engine, err := comet.NewNode(c, signer, nodeKey, proxy.NewLocalClientCreator(application),
		comet.DefaultGenesisDocProviderFunc(c), config.DefaultDBProvider, comet.DefaultMetricsProvider(c.Instrumentation), logger)
	if err != nil {
		return err
	}
	operator, err := app.NewOperator(application, options.Home.Keys(), identity, func(tx []byte) error {
		return post(engine.Mempool(), tx)
	})
	if err != nil {
		return err
	}
	if err := engine.Start(); err != nil {
		return err
	}
	operator.Run(ctx)
	return engine.Stop()
}

// post submits an entry anew. A peer that was a block behind may have refused it, and CometBFT sends each peer a
// transaction only once. An operator who is no validator yet has no block of its own to put it in.
func post(pool mempool.Mempool, tx types.Tx) error {
	pool.Lock()
	err := pool.RemoveTxByKey(tx.Key())
	pool.Unlock()
	if err != nil && !errors.Is(err, mempool.ErrTxNotFound) {
		return err
	}
	// The application is in this process, so the verdict comes before CheckTx returns.
	var refusal error
	err = pool.CheckTx(tx, func(verdict *abci.ResponseCheckTx) {
		if verdict.IsErr() {
			refusal = errors.New(verdict.Log)
		}
	}, mempool.TxInfo{})
	return errors.Join(err, refusal)
}
