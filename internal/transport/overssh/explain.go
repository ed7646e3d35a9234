package overssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/tail"
)

// ErrorPrefix starts the line in which the program at the other end says why it gives up.
const ErrorPrefix = "gridbroker worker: "

// localError is a failure whose cause is known on this machine, so ssh's output is not needed to explain it.
type localError struct{ error }

// transcript keeps the end of what ssh and the other end have said, apart from our messages.
type transcript struct{ stderr, stdout tail.Buffer }

func newTranscript() *transcript {
	const kept = 4 << 10
	return &transcript{stderr: tail.Buffer{Size: kept}, stdout: tail.Buffer{Size: kept}}
}

// last gives the program's own error message, or else the last lines, which come after any banner.
func (t *transcript) last() string {
	said := cmp.Or(strings.TrimSpace(t.stderr.String()), strings.TrimSpace(t.stdout.String()))
	if _, complaint, found := strings.Cut(said, ErrorPrefix); found {
		return complaint
	}
	lines := strings.FieldsFunc(said, func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Join(lines[max(len(lines)-2, 0):], "; ")
}

// Explain closes a session that has broken, and gives the cause in words for its user.
func (s *Session) Explain(err error) error {
	s.Close()
	if _, known := errors.AsType[*localError](err); known || errors.Is(err, context.Canceled) {
		return fmt.Errorf("ssh %s: %w", s.host.Name, err)
	}
	said := cmp.Or(s.output.last(), "the connection has ended")
	if advice := adviceOn(said); advice != "" {
		said += "; " + advice
	}
	return fmt.Errorf("ssh %s: %s", s.host.Name, said)
}

func adviceOn(said string) string {
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(said), phrase) })
	}
	switch {
	case has("could not resolve hostname"):
		return "check the name of the host, and ~/.ssh/config"
	case has("permission denied (", "too many authentication failures"):
		return "the host refuses the key; load it with ssh-add, or for a password or a second factor open a shared connection first (ControlMaster)"
	case has("host key verification failed"):
		return "log in once with plain ssh, and check the host's key"
	case has("connection refused", "timed out", "no route to host", "network is unreachable"):
		return "check the host and its port, and whether it needs a VPN or a jump host"
	case has("quota exceeded", "no space left", "file too large", "file size limit"):
		return "the disk or the quota there is full; free some space"
	case has("glibc_"):
		return "build gridbroker with CGO_ENABLED=0, so that it needs no library"
	case has("/gridbroker/"+programPrefix) && has("permission denied"):
		return "that folder does not allow programs; have the shell there set XDG_CACHE_HOME to one that does"
	}
	return ""
}
