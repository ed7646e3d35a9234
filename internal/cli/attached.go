package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/internal/spec/application"
)

// attachedWord, before a command, runs it for a program such as the Python package: its work ends when that program
// does, however it dies. The program keeps stdin open for as long as it wants the work done.
const attachedWord = "attached"

// valuesFile stands for an application that the program sends as its first message.
const valuesFile = "-"

// parent is the program that a command is attached to.
type parent struct {
	// messages has the JSON values that it writes to stdin.
	messages chan json.RawMessage
	// application is nil unless it has sent one in place of a file.
	application *application.Values
}

// attach gives a context that ends with the parent process, with stdin, or at a TERM.
func attach(ctx context.Context, stdin io.Reader) (_ context.Context, _ *parent, stop func()) {
	// A terminal or a notebook sends these to the whole group, and the program decides what they mean.
	// They are caught and not ignored, because tasks would inherit that.
	unheeded := make(chan os.Signal, 1)
	signal.Notify(unheeded, os.Interrupt, syscall.SIGHUP, syscall.SIGPIPE)
	ctx, stopSignals := signal.NotifyContext(ctx, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(ctx)
	p := &parent{messages: make(chan json.RawMessage)}
	go func() {
		defer cancel()
		for decoder := json.NewDecoder(stdin); ; {
			var message json.RawMessage
			if decoder.Decode(&message) != nil {
				return
			}
			select {
			case p.messages <- message:
			case <-ctx.Done():
				return
			}
		}
	}()
	// Processes that the program has forked keep stdin open after its death.
	return whileChildOf(ctx, os.Getppid()), p, func() {
		cancel()
		stopSignals()
		signal.Stop(unheeded)
	}
}

// receive waits for the program's next message.
func (p *parent) receive(ctx context.Context, into any) error {
	select {
	case message := <-p.messages:
		return badInput(json.Unmarshal(message, into))
	case <-ctx.Done():
		return ctx.Err()
	}
}

// runAttached carries out the command line that follows attachedWord.
func runAttached(ctx context.Context, args []string, streams Streams) error {
	ctx, parent, stop := attach(ctx, streams.Stdin)
	defer stop()
	c := &cli{Streams: streams, open: openBroker, now: time.Now, parent: parent}
	if len(args) > 1 && args[1] == valuesFile {
		if err := parent.receive(ctx, &parent.application); err != nil {
			return err
		}
	}
	return c.execute(ctx, args)
}
