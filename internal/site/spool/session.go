package spool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool/bell"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const (
	// A session's file is read often while frames pass, and less as it stays quiet. A key must still echo promptly.
	quickestRead, slowestShellRead, slowestOutputRead = 4 * time.Millisecond, 50 * time.Millisecond, 250 * time.Millisecond
	// The pause between reads is this fraction of the time since the latest frame. Output slows down sooner,
	// as every task of an exec has such a session.
	shellQuietShare, outputQuietShare = 64, 2
	// restingRead is the pause of a side that listens at its bell.
	restingRead = 4 * time.Second
	// maxMessageSize is more than the broker takes.
	maxMessageSize = 2 << 20
)

var errSessionGone = channel.Closed("the session has ended")

// Session is the line through the spool to one end of a session. It has a file for each direction, which holds
// the latest message as one record. Each is rewritten in place: NFS may take a minute to show a new name.
type Session struct {
	read, write string
	// ownBell and otherBell are set if both sides are on one host.
	ownBell, otherBell bell.Name
	slowestRead        time.Duration
	quietShare         int
	// active is when a frame was last on its way, and wake cuts a pause short when one is.
	active atomic.Pointer[time.Time]
	wake   chan struct{}
}

func newSession(folder string, contract record.Contract, session wire.Session, read, write string) (*Session, error) {
	if id := string(session.ID); id == "" || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return nil, fmt.Errorf("%.80q is not the name of a session", id)
	}
	stem := filepath.Join(folder, "session-"+string(session.ID))
	s := &Session{read: stem + read, write: stem + write, slowestRead: slowestOutputRead, quietShare: outputQuietShare, wake: make(chan struct{}, 1)}
	if contract.Bell != "" {
		s.ownBell, s.otherBell = bell.For(string(session.ID)+read), bell.For(string(session.ID)+write)
	}
	if session.Shell != nil {
		s.slowestRead, s.quietShare = slowestShellRead, shellQuietShare
	}
	s.active.Store(new(time.Now()))
	return s, nil
}

// OpenSession gives the agent its line to the worker, and makes the files unless an earlier agent has. It is safe for concurrent use.
func (l *Lease) OpenSession(session wire.Session) (*Session, error) {
	s, err := newSession(l.folder, l.Contract(), session, ".out", ".in")
	if err != nil {
		return nil, err
	}
	for _, path := range []string{s.read, s.write} {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, fileMode)
		if err != nil {
			return nil, err
		}
		file.Close()
	}
	return s, nil
}

// OpenSession gives the worker its line to the agent.
func (c *Claim) OpenSession(session wire.Session) (*Session, error) {
	return newSession(c.folder, c.contract, session, ".in", ".out")
}

// Remove closes the session for both sides. What cannot go now goes with the lease.
func (s *Session) Remove() {
	_ = cmp.Or(os.Remove(s.write), os.Remove(s.read))
	s.otherBell.Ring()
}

// Put writes a message over the one before. Closing the file shows it to other hosts.
func (s *Session) Put(_ context.Context, message api.SessionMessage) error {
	line, err := appendLine(nil, message.Version, message)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(s.write, os.O_WRONLY, 0)
	if gone(err) {
		return errSessionGone
	} else if err != nil {
		return err
	}
	_, err = file.Write(line)
	err = cmp.Or(err, file.Truncate(int64(len(line))), file.Close())
	s.noteFrames(message)
	s.otherBell.Ring()
	return err
}

func (s *Session) noteFrames(message api.SessionMessage) {
	if len(message.Frames) > 0 {
		s.active.Store(new(time.Now()))
		s.cutPause()
	}
}

func (s *Session) cutPause() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Await reads the other side's file until it holds a whole message that is later than a version.
func (s *Session) Await(ctx context.Context, after int64) (api.SessionMessage, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for listening := false; ; {
		message, err := s.readAfter(after)
		if gone(err) {
			return message, errSessionGone
		} else if err != nil || message.Version > after {
			s.noteFrames(message)
			return message, err
		}
		pause := min(max(time.Since(*s.active.Load())/time.Duration(s.quietShare), quickestRead), s.slowestRead)
		if listening {
			pause = restingRead
		} else if pause == s.slowestRead && s.ownBell != "" && s.ownBell.Listen(ctx, quickestRead, s.cutPause) == nil {
			// A message may have come just before.
			listening, pause = true, 0
		}
		select {
		case <-ctx.Done():
			return message, ctx.Err()
		case <-s.wake:
		case <-time.After(pause):
		}
	}
}

// readAfter gives a zero message for one that is old, or still being written.
func (s *Session) readAfter(version int64) (message api.SessionMessage, _ error) {
	file, err := os.Open(s.read)
	if err != nil {
		return message, err
	}
	defer file.Close()
	// The start of the record tells an old message, which may be large.
	seen := strconv.FormatInt(version, 10) + " "
	start := make([]byte, len(seen))
	if _, err := file.ReadAt(start, int64(checksumWidth)); err == nil && string(start) == seen {
		return message, nil
	}
	content, err := io.ReadAll(io.LimitReader(file, maxMessageSize))
	if err != nil {
		return message, err
	}
	if number, payload, whole := parseLine(content[:bytes.IndexByte(content, '\n')+1]); whole && number > version {
		err = json.Unmarshal(payload, &message)
	}
	return message, err
}
