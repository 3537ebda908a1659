// Command cometbft runs a chain with an encrypted mempool and a coin for each block.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"quorate.example/cometbft/node"
	"quorate.example/cometbft/trial"
)

const usage = `usage:
  cometbft trial
  cometbft node -home DIRECTORY -p2p HOST:PORT -rpc HOST:PORT [-peers ID@HOST:PORT,...]`

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(arguments []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if len(arguments) == 1 && arguments[0] == "trial" {
		return trial.Run(ctx)
	}
	if len(arguments) == 0 || arguments[0] != "node" {
		return errors.New(usage)
	}
	var options node.Options
	flags := flag.NewFlagSet("node", flag.ExitOnError)
	flags.StringVar((*string)(&options.Home), "home", "", "the node's directory")
	flags.StringVar(&options.P2P, "p2p", "", "where to listen for peers")
	flags.StringVar(&options.RPC, "rpc", "", "where to listen for clients")
	flags.StringVar(&options.Peers, "peers", "", "whom to dial")
	if flags.Parse(arguments[1:]) != nil || flags.NArg() > 0 || options.Home == "" || options.P2P == "" || options.RPC == "" {
		return errors.New(usage)
	}
	return node.Run(ctx, options)
}
