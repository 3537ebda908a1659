// Package app is a key-value store for CometBFT, with an encrypted mempool and a coin for each block.
//
// Block H orders ciphertexts. Once it is final, the precommits for H+1 carry each validator's shares of it, and
// the proposer of H+2 puts a quorum of them into its block, from which every node gets the plaintexts and the coin.
package app

import (
	"context"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
	"sync"

	abci "github.com/cometbft/cometbft/abci/types"
	"github.com/cometbft/cometbft/libs/log"
)

// codeRefused answers a transaction or a query that is not taken. The log says why.
const codeRefused = 1

// App is the ABCI application. It keeps its state in memory, and CometBFT replays the blocks at each start.
type App struct {
	abci.BaseApplication
	logger    log.Logger
	committed chan struct{}

	mu       sync.Mutex
	state    *state
	own      *keys // this validator's, or nil
	ownEpoch *epoch
}

// New gives an application that has no blocks yet. A validator also needs an [Operator].
func New(logger log.Logger) *App {
	return &App{logger: logger, committed: make(chan struct{}, 1)}
}

// Info tells CometBFT which blocks to replay.
func (a *App) Info(context.Context, *abci.RequestInfo) (*abci.ResponseInfo, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.state == nil {
		return &abci.ResponseInfo{}, nil
	}
	return &abci.ResponseInfo{LastBlockHeight: a.state.height(), LastBlockAppHash: a.state.hash()}, nil
}

// InitChain reads the [Genesis], and gives each validator its weight as its voting power.
func (a *App) InitChain(_ context.Context, req *abci.RequestInitChain) (*abci.ResponseInitChain, error) {
	if req.InitialHeight != 1 || req.ConsensusParams.GetAbci().GetVoteExtensionsEnableHeight() != 1 {
		return nil, errors.New("the genesis file's initial_height and vote_extensions_enable_height must be 1")
	}
	first, err := newState(req.ChainId, req.AppStateBytes)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.state = first
	return &abci.ResponseInitChain{Validators: first.epochs.voting.replacing(&validatorSet{})}, nil
}

// CheckTx admits what the next block could hold.
func (a *App) CheckTx(_ context.Context, req *abci.RequestCheckTx) (*abci.ResponseCheckTx, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	err := errors.New("only a proposer adds reveals")
	if !isKind(req.Tx, kindReveal) {
		err = a.state.newBlock().add(req.Tx)
	}
	if err != nil {
		return &abci.ResponseCheckTx{Code: codeRefused, Log: err.Error()}, nil
	}
	return &abci.ResponseCheckTx{}, nil
}

func isKind(tx []byte, kind byte) bool { return len(tx) > 0 && tx[0] == kind }

// ExtendVote gives this validator's shares of the oldest sealed blocks.
//
// It never looks at the block that is voted on. A precommit does not make that final: the round can still fail,
// and whoever had read its writes could then propose the next.
func (a *App) ExtendVote(context.Context, *abci.RequestExtendVote) (*abci.ResponseExtendVote, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.own == nil || a.ownEpoch != a.state.epochs.present {
		return &abci.ResponseExtendVote{}, nil
	}
	var all []shares
	for _, final := range a.state.due() {
		own, err := a.own.share(final)
		if err != nil {
			// An error would halt the node, whose vote is still good.
			a.logger.Error("voting without shares", "err", err)
			break
		}
		all = append(all, own)
	}
	extension, err := asn1.Marshal(all)
	return &abci.ResponseExtendVote{VoteExtension: extension}, err
}

// VerifyVoteExtension checks the form alone. Rejecting an extension drops its vote, so a validator with no keys
// or a failed enclave must pass. CometBFT also keeps late votes unchecked, so the proposer checks them all anyway.
func (a *App) VerifyVoteExtension(_ context.Context, req *abci.RequestVerifyVoteExtension) (*abci.ResponseVerifyVoteExtension, error) {
	if _, err := readExtension(req.VoteExtension); err != nil {
		a.logger.Info("rejected a vote extension", "err", err)
		return &abci.ResponseVerifyVoteExtension{Status: abci.ResponseVerifyVoteExtension_REJECT}, nil
	}
	return &abci.ResponseVerifyVoteExtension{Status: abci.ResponseVerifyVoteExtension_ACCEPT}, nil
}

// PrepareProposal puts reveals first, and writes last, where they cannot crowd out the entries of a run.
func (a *App) PrepareProposal(_ context.Context, req *abci.RequestPrepareProposal) (*abci.ResponsePrepareProposal, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	candidates, err := a.state.reveals(req.LocalLastCommit.Votes)
	if err != nil {
		a.logger.Error("proposing with fewer reveals", "err", err)
	}
	for _, kind := range []byte{kindEntry, kindChange, kindWrite} {
		others := func(tx []byte) bool { return !isKind(tx, kind) }
		candidates = append(candidates, slices.DeleteFunc(slices.Clone(req.Txs), others)...)
	}
	// What Protobuf adds to a transaction at most, and MaxTxBytes counts.
	const framing = 6
	var txs [][]byte
	b, room := a.state.newBlock(), req.MaxTxBytes
	for _, tx := range candidates {
		if size := int64(len(tx) + framing); size <= room && b.add(tx) == nil {
			txs, room = append(txs, tx), room-size
		}
	}
	return &abci.ResponsePrepareProposal{Txs: txs}, nil
}

// reveals makes a transaction for each of the oldest sealed blocks, as far as the votes carry quorums.
func (s *state) reveals(votes []abci.ExtendedVoteInfo) (txs [][]byte, _ error) {
	if s.epochs.present == nil {
		return nil, nil
	}
	offered := map[int64]shares{}
	for _, vote := range votes {
		all, _ := readExtension(vote.VoteExtension) // an unreadable one offers nothing
		for _, one := range all {
			sum := offered[one.Height]
			offered[one.Height] = shares{Coin: append(sum.Coin, one.Coin...), Writes: append(sum.Writes, one.Writes...)}
		}
	}
	for _, final := range s.due() {
		used, shown, err := s.epochs.present.observer.reveal(final, offered[final.height])
		if shown == nil {
			return txs, err
		}
		der, err := asn1.Marshal(used)
		if err != nil {
			return nil, err
		}
		txs = append(txs, tagged(kindReveal, der))
	}
	return txs, nil
}

// ProcessProposal accepts a block if all its transactions are valid. It needs no reveal: its proposer may have
// missed the shares, and they come again with the next votes.
func (a *App) ProcessProposal(_ context.Context, req *abci.RequestProcessProposal) (*abci.ResponseProcessProposal, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, err := a.state.read(req.Txs); err != nil {
		a.logger.Info("rejected a proposal", "height", req.Height, "err", err)
		return &abci.ResponseProcessProposal{Status: abci.ResponseProcessProposal_REJECT}, nil
	}
	return &abci.ResponseProcessProposal{Status: abci.ResponseProcessProposal_ACCEPT}, nil
}

// FinalizeBlock executes a final block. Honest validators have accepted it, so if this node cannot, it must halt.
func (a *App) FinalizeBlock(_ context.Context, req *abci.RequestFinalizeBlock) (*abci.ResponseFinalizeBlock, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if req.Height != a.state.height()+1 {
		return nil, fmt.Errorf("block %d does not follow block %d", req.Height, a.state.height())
	}
	b, err := a.state.read(req.Txs)
	if err != nil {
		return nil, fmt.Errorf("block %d: %w", req.Height, err)
	}
	updates, err := a.state.apply(b, req.Time)
	if err != nil {
		return nil, fmt.Errorf("block %d: %w", req.Height, err)
	}
	results := make([]*abci.ExecTxResult, len(req.Txs))
	for i := range results {
		results[i] = &abci.ExecTxResult{}
	}
	return &abci.ResponseFinalizeBlock{TxResults: results, ValidatorUpdates: updates, AppHash: a.state.hash()}, nil
}

// Commit wakes the operator.
func (a *App) Commit(context.Context, *abci.RequestCommit) (*abci.ResponseCommit, error) {
	select {
	case a.committed <- struct{}{}:
	default:
	}
	return &abci.ResponseCommit{}, nil
}
