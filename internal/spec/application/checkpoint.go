package application

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/units"
)

// The bounds of a checkpoint's grace. A stopped run waits that long, and pays for it.
const leastGrace, longestGrace = time.Second, time.Hour

// readCheckpoint takes false too, by which a stage does without the checkpoint of the top level.
func (f *stageFile) readCheckpoint(n *yamlfile.Node) error {
	if !n.IsMap() {
		text, _ := n.Text()
		if wanted, err := yamlfile.TrueOrFalse(text); err != nil || wanted {
			return n.Errorf("name the files that hold a task's state, like {files: [state.ck], signal: USR1, grace: 30s}")
		}
		return nil
	}
	c := &api.Checkpoint{}
	f.Checkpoint = c
	return n.Decode(yamlfile.Keys{Readers: map[string]yamlfile.Reader{
		"files":  yamlfile.Each(&c.Files, parseOutput),
		"signal": yamlfile.Into(&c.Signal, parseSignal),
		"grace":  yamlfile.Into(&c.Grace, parseTaskTime),
		"every":  yamlfile.Into(&c.Every, parseTaskTime),
	}})
}

// parseSignal takes usr1 and SIGUSR1 too.
func parseSignal(text string) (api.Signal, error) {
	signal := api.Signal(strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(text)), "SIG"))
	return signal, checkSignal(signal)
}

func checkSignal(signal api.Signal) error {
	if signal == "" || slices.Contains(api.CheckpointSignals(), signal) {
		return nil
	}
	var names []string
	for _, known := range api.CheckpointSignals() {
		names = append(names, string(known))
	}
	return fmt.Errorf("%.40q is not the name of a signal that can ask a task to save; %s", signal, spelling.Suggest(string(signal), names, "%s"))
}

func checkCheckpoint(c *api.Checkpoint, parameters []string) error {
	switch {
	case c == nil:
		return nil
	case len(c.Files) == 0:
		return errors.New("it names no files; list those that hold a task's state, like files: [state.ck]")
	case c.Notice() < leastGrace || c.Notice() > longestGrace:
		return fmt.Errorf("a grace of %s is out of range; give from %s to %s", units.FormatDuration(c.Notice()), units.FormatDuration(leastGrace), units.FormatDuration(longestGrace))
	case c.Every != 0 && c.Every.Duration() < time.Second:
		return fmt.Errorf("every %s is too often; give 1s or more", units.FormatDuration(c.Every.Duration()))
	}
	return errors.Join(checkOutputs(c.Files, parameters), checkSignal(c.Signal), checkDuration(c.Every))
}
