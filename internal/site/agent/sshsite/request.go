package sshsite

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
)

// Request says what the program must do at the site. One of its fields is set.
// It is the first line that the program reads.
type Request struct {
	Serve  bool            `json:"serve,omitempty"`
	Survey bool            `json:"survey,omitempty"`
	Clean  *spool.Cleaning `json:"clean,omitempty"`
}

// begin starts the program on a host, and sends it a request.
func begin(ctx context.Context, host overssh.Host, executable string, request Request) (*overssh.Session, error) {
	session, err := overssh.Start(ctx, host, executable)
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(session).Encode(request); err != nil {
		return nil, session.Explain(err)
	}
	return session, nil
}

// Ask sends a request, and reads its answer.
func Ask[Answer any](ctx context.Context, host overssh.Host, executable string, request Request) (answer Answer, _ error) {
	session, err := begin(ctx, host, executable, request)
	if err != nil {
		return answer, err
	}
	defer session.Close()
	defer context.AfterFunc(ctx, func() { session.Close() })()
	if err := json.NewDecoder(session).Decode(&answer); err != nil {
		return answer, session.Explain(cmp.Or(ctx.Err(), err))
	}
	return answer, nil
}

// Main is the program at the other end.
func Main(ctx context.Context) error {
	// A link that is cut must end the agent in good order.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGTERM, os.Interrupt)
	defer stop()
	conn, err := overssh.Accept()
	if err != nil {
		return err
	}
	// Nothing follows this line until the agent has spoken.
	line, err := bufio.NewReader(conn).ReadBytes('\n')
	var request Request
	if err = cmp.Or(err, json.Unmarshal(line, &request)); err != nil {
		return fmt.Errorf("read the broker's request: %w", err)
	}
	switch {
	case request.Serve:
		return serveAgents(ctx, conn)
	case request.Clean != nil:
		cleaning := *request.Clean
		cleaning.Cache = spool.Cache(homedir.Expand(string(cleaning.Cache)))
		for i, root := range cleaning.Spools {
			cleaning.Spools[i] = homedir.Expand(root)
		}
		return json.NewEncoder(conn).Encode(cleaning.Do())
	}
	findCommands(ctx, drivers.Submitters()...)
	found, err := drivers.Survey(ctx)
	if err != nil {
		return err
	}
	return json.NewEncoder(conn).Encode(found)
}

// findCommands takes the environment of a login shell if none of these is on the PATH that
// ssh gives a command: many clusters add their manager's in /etc/profile.
func findCommands(ctx context.Context, names ...string) {
	if slices.ContainsFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil }) {
		return
	}
	ctx, stop := context.WithTimeout(ctx, 30*time.Second)
	defer stop()
	login := exec.CommandContext(ctx, "bash", "-l", "-c", `printf '\0'; /usr/bin/env -0`)
	login.WaitDelay = time.Second
	printed, _ := login.Output() // Without it, the driver says what is missing.
	for _, variable := range strings.Split(string(printed), "\x00")[1:] {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value)
	}
}
