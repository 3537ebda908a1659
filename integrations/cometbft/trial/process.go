package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/cometbft/cometbft/p2p"
	"github.com/cometbft/cometbft/rpc/client"
	rpc "github.com/cometbft/cometbft/rpc/client/http"

	"quorate.example/cometbft/app"
	"quorate.example/cometbft/node"
)

// process is one node, which may be down.
type process struct {
	app.Validator
	home    node.Home
	id      p2p.ID
	address string
	*rpc.HTTP
	command *exec.Cmd
	exited  chan struct{}
}

// freePorts gives two loopback addresses that nothing listens on.
func freePorts() (addresses [2]string, _ error) {
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return addresses, err
		}
		defer listener.Close()
		addresses[i] = listener.Addr().String()
	}
	return addresses, nil
}

// start runs the node on new ports, and has it dial these peers.
func (p *process) start(peers []*process) error {
	self, selfErr := os.Executable()
	ports, portsErr := freePorts()
	output, outputErr := os.OpenFile(p.logFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err := errors.Join(selfErr, portsErr, outputErr); err != nil {
		return err
	}
	defer output.Close()
	var dial []string
	for _, peer := range peers {
		dial = append(dial, p2p.IDAddressString(peer.id, peer.address))
	}
	command := exec.Command(self, "node", "-home", string(p.home), "-p2p", ports[0], "-rpc", ports[1], "-peers", strings.Join(dial, ","))
	command.Stdout, command.Stderr = output, output
	// No node outlives the trial, however that ends.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	caller, err := rpc.NewWithTimeout("tcp://"+ports[1], "/websocket", 30)
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	exited := make(chan struct{})
	p.address, p.HTTP, p.command, p.exited = ports[0], caller, command, exited
	go func() {
		_ = command.Wait() // any end is a failure, unless kill asked for it
		close(exited)
	}()
	return nil
}

func (p *process) kill() {
	if p.command != nil {
		_ = p.command.Process.Kill() // it fails only if the node has ended
		<-p.exited
		p.command, p.exited = nil, nil
	}
}

func (p *process) checkAlive() error {
	select {
	case <-p.exited:
		return fmt.Errorf("node %d ended by itself: %v", p.ID, p.command.ProcessState)
	default:
		return nil
	}
}

func (p *process) logFile() string { return filepath.Join(string(p.home), "log") }

// files counts what matches a pattern among the node's keys.
func (p *process) files(pattern string) int {
	found, _ := fs.Glob(os.DirFS(p.home.Keys()), pattern) // it fails only for a wrong pattern
	return len(found)
}

func query[T any](ctx context.Context, p *process, path, data string, height int64) (answer T, _ error) {
	result, err := p.ABCIQueryWithOptions(ctx, path, []byte(data), client.ABCIQueryOptions{Height: height})
	if err == nil && result.Response.IsErr() {
		err = errors.New(result.Response.Log)
	}
	if err == nil {
		err = json.Unmarshal(result.Response.Value, &answer)
	}
	if err != nil {
		return answer, fmt.Errorf("node %d, %s: %w", p.ID, path, err)
	}
	return answer, nil
}
