package app

import (
	"context"
	"encoding/json"
	"fmt"

	abci "github.com/cometbft/cometbft/abci/types"
)

// Status answers the query /status.
type Status struct {
	Height int64 `json:"height"`
	// Revealed is the height of the last block whose coin and writes are known.
	Revealed int64 `json:"revealed"`
}

// Epoch is an item in the answer to /epochs, which lists each committee once its proof is final.
type Epoch struct {
	// Committee is its committee.json.
	Committee string `json:"committee"`
	// Proof shows that it succeeds the one before. The first has none.
	Proof []byte `json:"proof"`
}

// Query answers in JSON: /status and /epochs; /value for the key in Data; /coin and /hash for Height.
func (a *App) Query(_ context.Context, req *abci.RequestQuery) (*abci.ResponseQuery, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	answer, err := a.state.query(req)
	if err != nil {
		return &abci.ResponseQuery{Code: codeRefused, Log: err.Error()}, nil
	}
	value, err := json.Marshal(answer)
	return &abci.ResponseQuery{Value: value, Height: a.state.height()}, err
}

func (s *state) query(req *abci.RequestQuery) (any, error) {
	switch req.Path {
	case "/status":
		return Status{s.height(), int64(len(s.coins))}, nil
	case "/value":
		return s.values[string(req.Data)], nil
	case "/coin":
		return at(s.coins, req.Height)
	case "/hash":
		return at(s.hashes, req.Height)
	case "/epochs":
		all := []Epoch{}
		for _, r := range s.epochs.runs {
			if r.over && r.made != nil {
				file, err := r.made.committee.JSON()
				if err != nil {
					return nil, err
				}
				all = append(all, Epoch{string(file), r.proof})
			}
		}
		return all, nil
	}
	return nil, fmt.Errorf("there is no path %q", req.Path)
}

func at[T any](byHeight []T, height int64) (any, error) {
	if height < 1 || height > int64(len(byHeight)) {
		return nil, fmt.Errorf("that is known for heights 1 to %d", len(byHeight))
	}
	return byHeight[height-1], nil
}
