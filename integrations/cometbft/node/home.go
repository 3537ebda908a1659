package node

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"os"
	"path/filepath"
	"time"

	"github.com/cometbft/cometbft/config"
	"github.com/cometbft/cometbft/p2p"
	"github.com/cometbft/cometbft/privval"
	"github.com/cometbft/cometbft/types"

	"quorate.example/cometbft/app"
)

// Home is a node's directory. It has CometBFT's usual files, the operator's identity, and the committee's keys.
type Home string

func (h Home) config() *config.Config { return config.DefaultConfig().SetRoot(string(h)) }

func (h Home) identity() string { return filepath.Join(string(h), "config", "operator.pem") }

// Keys gives the directory of the committee's keys and the run files.
func (h Home) Keys() string { return filepath.Join(string(h), "quorate") }

// Create makes a home, which must not exist, with new keys. It gives their public parts, and the node's id.
func (h Home) Create() (validator app.Validator, id p2p.ID, err error) {
	for _, directory := range []string{"", "config", "data"} {
		if err := os.Mkdir(filepath.Join(string(h), directory), 0o700); err != nil {
			return validator, id, err
		}
	}
	operator, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return validator, id, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return validator, id, err
	}
	if err := os.WriteFile(h.identity(), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600); err != nil {
		return validator, id, err
	}
	c := h.config()
	nodeKey, err := p2p.LoadOrGenNodeKey(c.NodeKeyFile())
	if err != nil {
		return validator, id, err
	}
	signer := privval.LoadOrGenFilePV(c.PrivValidatorKeyFile(), c.PrivValidatorStateFile())
	return app.Validator{ConsensusKey: signer.Key.PubKey.Bytes(), Operator: operator}, nodeKey.ID(), nil
}

// WriteGenesis writes the genesis file, which must be the same at every node.
func (h Home) WriteGenesis(chain string, start time.Time, genesis app.Genesis) error {
	state, err := json.Marshal(genesis)
	if err != nil {
		return err
	}
	file := types.GenesisDoc{GenesisTime: start, ChainID: chain, InitialHeight: 1, AppState: state}
	file.ConsensusParams = types.DefaultConsensusParams()
	file.ConsensusParams.ABCI.VoteExtensionsEnableHeight = 1
	return file.SaveAs(h.config().GenesisFile())
}
