package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
)

// notifyPatience keeps a command that hangs from holding up the display for good.
const notifyPatience = 30 * time.Second

func addNotifyFlag(cmd *cobra.Command) {
	cmd.Flags().String("notify", "", "have sh run this `COMMAND` here when the deadline comes into danger; it reads $GRIDBROKER_MESSAGE")
}

// warnings tells of each deadline that comes into danger, and again only after it has been out of danger.
type warnings struct {
	*cli
	told map[string]bool
}

func (c *cli) newWarnings() warnings { return warnings{c, map[string]bool{}} }

// safeChance is well above that of a warning, so that a chance which wavers gives only one.
const safeChance = 0.9

// isNew reports whether a status has a warning that has not been told, and then runs --notify.
func (w warnings) isNew(ctx context.Context, status api.Status) bool {
	if status.Chance != nil && *status.Chance >= safeChance {
		delete(w.told, status.ID)
	}
	if status.Warning == nil || w.told[status.ID] {
		return false
	}
	w.told[status.ID] = true
	if w.settings.notify != "" {
		if err := w.notify(ctx, status); err != nil {
			w.notef("warning: --notify failed: %v", err)
		}
	}
	return true
}

// notify passes the broker's words as data, never as text for the shell.
func (w warnings) notify(ctx context.Context, status api.Status) error {
	document, err := json.Marshal(status)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, notifyPatience)
	defer cancel()
	command := exec.CommandContext(ctx, "/bin/sh", "-c", w.settings.notify)
	command.Env = append(os.Environ(), "GRIDBROKER_ID="+status.ID, "GRIDBROKER_MESSAGE="+status.Warning.Message)
	command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = bytes.NewReader(document), w.Stderr, w.Stderr, time.Second
	return command.Run()
}
