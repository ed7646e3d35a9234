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

// notifyTimeout keeps a --notify command that hangs from blocking the display for ever.
const notifyTimeout = 30 * time.Second

func addNotifyFlag(cmd *cobra.Command) {
	cmd.Flags().String("notify", "", "have sh run this `COMMAND` here when the deadline comes into danger; it reads $GRIDBROKER_MESSAGE")
}

// warnings remembers which deadline warnings were shown. An application is warned about again only after it has
// been out of danger.
type warnings struct {
	*cli
	shown map[string]bool
}

func (c *cli) newWarnings() warnings { return warnings{c, map[string]bool{}} }

// safeChance is the chance at which an application is out of danger. It is well above the chance that causes a
// warning, so a chance that wavers gives only one warning.
const safeChance = 0.9

// isNew reports whether a status has a warning that has not been told, and then runs --notify.
func (w warnings) isNew(ctx context.Context, status api.Status) bool {
	if status.Chance != nil && *status.Chance >= safeChance {
		delete(w.shown, status.ID)
	}
	if status.Warning == nil || w.shown[status.ID] {
		return false
	}
	w.shown[status.ID] = true
	if w.settings.notify != "" {
		if err := w.notify(ctx, status); err != nil {
			w.notef("warning: --notify failed: %v", err)
		}
	}
	return true
}

// notify runs the --notify command. The broker's message goes in a variable and on stdin, so the shell never
// parses it.
func (w warnings) notify(ctx context.Context, status api.Status) error {
	document, err := json.Marshal(status)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, "/bin/sh", "-c", w.settings.notify)
	command.Env = append(os.Environ(), "GRIDBROKER_ID="+status.ID, "GRIDBROKER_MESSAGE="+status.Warning.Message)
	command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = bytes.NewReader(document), w.Stderr, w.Stderr, time.Second
	return command.Run()
}
