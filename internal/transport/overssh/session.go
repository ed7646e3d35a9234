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
	"slices"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/sites"
)

const (
	// loginTimeout is how long a login may take when nobody can be asked for a password.
	loginTimeout = 90 * time.Second
	// exitTimeout is how long the other end has to finish once its input has ended.
	exitTimeout = 3 * time.Second
	// lastWordsTimeout is how long the streams of an ssh that has ended are still read.
	lastWordsTimeout = 200 * time.Millisecond
)

// Host is a machine that ssh can reach.
type Host struct {
	Name string
	Args []string
	// Terminal starts ssh.
	Terminal Terminal
}

// Session is a connection to the program on a Host.
type Session struct {
	pipes
	host   Host
	stdout *os.File
	reader *bufio.Reader
	output *transcript
	ssh    Process
	// ended is closed when ssh has ended, and all that it has said is in output.
	ended chan struct{}
	// answered is called once the login is through.
	answered func()
}

// Start logs in, and returns once executable, or its build for that machine, runs there. The end of ctx ends only the login.
func Start(ctx context.Context, host Host, executable string) (*Session, error) {
	if err := cmp.Or(sites.CheckHost(host.Name), sites.CheckSSHArgs(host.Args)); err != nil {
		return nil, err
	}
	s := &Session{host: host, output: newTranscript(), ended: make(chan struct{})}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	prompts := host.Terminal.Prompts()
	if prompts {
		host.Terminal.Lock()
		s.answered = sync.OnceFunc(host.Terminal.Unlock)
	} else {
		timer := time.AfterFunc(loginTimeout, func() {
			giveUp(&localError{errors.New("the login did not finish; does a start-up file of its shell wait for input?")})
		})
		s.answered = func() { timer.Stop() }
	}
	defer s.answered()
	if err := s.launch(prompts); err != nil {
		return nil, fmt.Errorf("ssh %s: %w", host.Name, err)
	}
	defer context.AfterFunc(ctx, s.kill)()
	go func() {
		select {
		case <-s.ssh.Ended():
			_ = s.stdout.SetReadDeadline(time.Now().Add(lastWordsTimeout))
		case <-ctx.Done():
		}
	}()
	if err := s.handshake(ctx, executable); err != nil {
		return nil, s.Explain(cmp.Or(context.Cause(ctx), err))
	}
	s.ssh.Keep()
	return s, nil
}

func (s *Session) launch(prompts bool) error {
	// Of an option that is given twice, ssh takes the first.
	var words []string
	if !prompts {
		words = []string{"-o", "BatchMode=yes"}
	}
	words = slices.Concat([]string{"-T", "-o", "RemoteCommand=none"}, words, s.host.Args,
		[]string{"-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=30", "-o", "ClearAllForwardings=yes", "--", s.host.Name, "exec /bin/sh -c '" + bootstrap + "'"})
	var ours, its Streams
	var inputErr, outputErr, saidErr error
	its[0], ours[0], inputErr = os.Pipe()
	ours[1], its[1], outputErr = os.Pipe()
	ours[2], its[2], saidErr = os.Pipe()
	err := cmp.Or(inputErr, outputErr, saidErr)
	if err != nil {
		its.Close()
	} else {
		s.ssh, err = s.host.Terminal.StartSSH(words, its)
	}
	if err != nil {
		ours.Close()
		return err
	}
	s.pipes, s.stdout, s.reader = pipes{ours[1], ours[0]}, ours[1], bufio.NewReader(ours[1])
	go s.readStderr(ours[2])
	return nil
}

func (s *Session) readStderr(stderr *os.File) {
	defer close(s.ended)
	defer stderr.Close()
	go func() {
		select {
		case <-s.ssh.Ended():
			// A shared connection's master keeps it open.
			_ = stderr.SetReadDeadline(time.Now().Add(lastWordsTimeout))
		case <-s.ended:
		}
	}()
	_, _ = io.Copy(&s.output.stderr, stderr)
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
	select {
	case <-s.ended:
	case <-time.After(exitTimeout): // Its terminal is stopped or gone, so it is left to find its streams closed.
	}
	return nil
}

func (s *Session) kill() {
	s.ssh.Kill()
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
