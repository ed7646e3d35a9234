package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

// userTerminal is the terminal that a shell is used from. Nil stands for pipes or files.
type userTerminal struct{ descriptor int }

// userTerminal gives nil unless both stdin and stdout are a terminal. Output that goes to a file must come unchanged.
func (c *cli) userTerminal() *userTerminal {
	if input, isFile := c.Stdin.(*os.File); isFile && isTerminal(input) && isTerminal(c.Stdout) {
		return &userTerminal{int(input.Fd())}
	}
	return nil
}

func (t *userTerminal) request(command []string) api.SessionRequest {
	shell := &api.ShellRequest{Command: command}
	if t != nil {
		shell.Terminal = &api.Terminal{Type: os.Getenv("TERM"), Size: t.size()}
	}
	return api.SessionRequest{Shell: shell}
}

// size is zero if it is not known.
func (t *userTerminal) size() api.WindowSize {
	columns, rows, err := term.GetSize(t.descriptor)
	if err != nil {
		return api.WindowSize{}
	}
	return api.WindowSize{Rows: uint16(rows), Columns: uint16(columns)}
}

// takeOver passes every key, Ctrl-C too, and each new size to a shell, until ctx ends and restore is called.
func (t *userTerminal) takeOver(ctx context.Context, session *client.Session) (restore func(), _ error) {
	if t == nil {
		return func() {}, nil
	}
	before, err := term.MakeRaw(t.descriptor)
	if err != nil {
		return nil, fmt.Errorf("set up the terminal: %w", err)
	}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		defer signal.Stop(resized)
		for session.Resize(ctx, t.size()) == nil {
			select {
			case <-resized:
			case <-ctx.Done():
				return
			}
		}
	}()
	return func() { _ = term.Restore(t.descriptor, before) }, nil // It fails only if the terminal is gone.
}
