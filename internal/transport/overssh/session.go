package overssh

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/gridbroker/gridbroker/sites"
)

const (
	// loginTimeout is how long a login may take when nobody can be asked for a password.
	loginTimeout = 90 * time.Second
	// exitTimeout is how long the other end has to finish once its input has ended.
	exitTimeout = 3 * time.Second
)

// Host is a machine that ssh can reach.
type Host struct {
	Name string
	Args []string
}

// Session is a connection to the program on a Host.
type Session struct {
	pipes
	host   Host
	reader *bufio.Reader
	output *transcript
	ssh    *exec.Cmd
	ended  chan struct{}
	// answered is called once the login is through.
	answered func()
}

// terminal lets one login at a time ask for a password or a second factor.
var terminal sync.Mutex

// Start logs in, and returns once executable, or its build for that machine, runs there. The end of ctx ends only the login.
func Start(ctx context.Context, host Host, executable string) (*Session, error) {
	if err := cmp.Or(sites.CheckHost(host.Name), sites.CheckSSHArgs(host.Args)); err != nil {
		return nil, err
	}
	s := &Session{host: host, output: newTranscript(), ended: make(chan struct{})}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	prompts := term.IsTerminal(int(os.Stdin.Fd()))
	if prompts {
		terminal.Lock()
		s.answered = sync.OnceFunc(terminal.Unlock)
	} else {
		timer := time.AfterFunc(loginTimeout, func() {
			giveUp(&localError{errors.New("the login did not finish; does a start-up file of its shell wait for input?")})
		})
		s.answered = func() { timer.Stop() }
	}
	defer s.answered()
	if err := s.launch(prompts); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, s.kill)()
	if err := s.handshake(executable); err != nil {
		return nil, s.Explain(cmp.Or(context.Cause(ctx), err))
	}
	return s, nil
}

func (s *Session) launch(prompts bool) error {
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return fmt.Errorf("%s cannot be reached, as there is no ssh on PATH; install OpenSSH's client", s.host.Name)
	}
	// Of an option that is given twice, ssh takes the first.
	var words []string
	if !prompts {
		words = []string{"-o", "BatchMode=yes"}
	}
	words = slices.Concat([]string{"-T", "-o", "RemoteCommand=none"}, words, s.host.Args,
		[]string{"-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=30", "-o", "ClearAllForwardings=yes", "--", s.host.Name, "exec /bin/sh -c '" + bootstrap + "'"})
	// It stays in the terminal's group, to be able to prompt, but must outlive a Ctrl-C: the leases are settled through it.
	s.ssh = exec.Command("/bin/sh", append([]string{"-c", `trap "" INT HUP; exec "$0" "$@"`, ssh}, words...)...)
	// A shared connection's master keeps stderr open.
	s.ssh.Stderr, s.ssh.WaitDelay = &s.output.stderr, 200*time.Millisecond
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer outputEnd.Close()
	s.ssh.Stdout, s.reader = outputEnd, bufio.NewReader(output)
	s.ReadCloser = output
	if s.WriteCloser, err = s.ssh.StdinPipe(); err == nil {
		err = s.ssh.Start()
	}
	if err != nil {
		return errors.Join(err, output.Close())
	}
	go func() {
		_ = s.ssh.Wait() // What it has said tells more than its status.
		close(s.ended)
	}()
	return nil
}

func (s *Session) Read(buffer []byte) (int, error) { return s.reader.Read(buffer) }

// Close ends the program's input, which makes it leave, and waits for that.
func (s *Session) Close() error {
	s.WriteCloser.Close()
	select {
	case <-s.ended:
	case <-time.After(exitTimeout):
	}
	s.kill()
	<-s.ended
	return nil
}

func (s *Session) kill() {
	_ = s.ssh.Process.Kill() // It may have ended.
	s.ReadCloser.Close()
}

// pipes makes a connection of two pipes. It keeps no deadline.
type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error                   { return errors.Join(p.ReadCloser.Close(), p.WriteCloser.Close()) }
func (pipes) LocalAddr() net.Addr              { return &net.UnixAddr{Net: "unix", Name: "stdio"} }
func (p pipes) RemoteAddr() net.Addr           { return p.LocalAddr() }
func (pipes) SetDeadline(time.Time) error      { return nil }
func (pipes) SetReadDeadline(time.Time) error  { return nil }
func (pipes) SetWriteDeadline(time.Time) error { return nil }
