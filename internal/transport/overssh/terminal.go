package overssh

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"

	"golang.org/x/term"
)

// Terminal is a user's command. It starts ssh, which so has that command's environment and folder, and can ask its
// user for a password or a second factor.
type Terminal interface {
	// Prompts reports whether anybody can be asked.
	Prompts() bool
	// The lock lets one login at a time ask.
	sync.Locker
	// StartSSH starts ssh, and closes the streams.
	StartSSH(args []string, streams Streams) (Process, error)
}

// Streams are the stdin, the stdout and the stderr of ssh.
type Streams [3]*os.File

// Close closes this process's copies.
func (s Streams) Close() {
	for _, stream := range s {
		stream.Close()
	}
}

// Process is an ssh that a Terminal has started.
type Process interface {
	// Keep says that the login is through, so that it may outlive the terminal.
	Keep()
	Kill()
	// Ended is closed when its terminal sees it end, or itself ends before Keep.
	Ended() <-chan struct{}
}

// OwnTerminal is the Terminal of this process.
type OwnTerminal struct{ sync.Mutex }

// Prompts reports whether stdin is a terminal.
func (*OwnTerminal) Prompts() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// StartSSH starts ssh as a child.
func (*OwnTerminal) StartSSH(args []string, streams Streams) (_ Process, err error) {
	defer func() {
		if err != nil {
			fmt.Fprintln(streams[2], err) // For a reader in another process.
		}
		streams.Close()
	}()
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return nil, errors.New("there is no ssh on PATH; install OpenSSH's client")
	}
	// It stays in the terminal's group, to be able to prompt. But it must outlive a Ctrl-C or a Ctrl-Z: leases are
	// settled through it, and other runs may use it.
	command := exec.Command("/bin/sh", append([]string{"-c", `trap "" INT HUP TSTP; exec "$0" "$@"`, ssh}, args...)...)
	command.Stdin, command.Stdout, command.Stderr = streams[0], streams[1], streams[2]
	if err := command.Start(); err != nil {
		return nil, err
	}
	started := child{command.Process, make(chan struct{})}
	go func() {
		_ = command.Wait() // What it has said tells more than its status.
		close(started.ended)
	}()
	return started, nil
}

type child struct {
	process *os.Process
	ended   chan struct{}
}

func (child) Keep()                    {}
func (c child) Kill()                  { _ = c.process.Kill() } // It may have ended.
func (c child) Ended() <-chan struct{} { return c.ended }
