package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFlagBeatsVariableBeatsConfigBeatsDefault(t *testing.T) {
	b := newBroker(t)
	home := os.Getenv("HOME")
	wantState := func(line, want string) {
		t.Helper()
		b.run(t, 0, line)
		if b.state != want {
			t.Errorf("the state is %q, want %q", b.state, want)
		}
	}
	wantState("status", filepath.Join(home, ".local/state/gridbroker"))
	t.Setenv("XDG_STATE_HOME", filepath.Join(home, "xdg"))
	wantState("status", filepath.Join(home, "xdg/gridbroker"))
	write(t, filepath.Join(home, ".config/gridbroker/config.yaml"), "state: Beside.It\nlog_level: warn\n")
	wantState("status", filepath.Join(home, ".config/gridbroker/Beside.It"))
	write(t, "other.yaml", "state: ~/in-home\n")
	wantState("status --config other.yaml", filepath.Join(home, "in-home"))
	t.Setenv("GRIDBROKER_STATE", "variable")
	wantState("status", "variable")
	wantState("status --state flag", "flag")
}

func TestBadConfigIsRefused(t *testing.T) {
	b := newBroker(t)
	for content, want := range map[string]string{
		"stat: x":        `unknown key "stat"`,
		"budget: 100":    `unknown key "budget"`,
		"state: 010":     "quotes",
		"grid: [a, b]":   "one piece of text",
		"json: maybe":    "true or false",
		"broker: remote": "not a broker's address",
		"token: secret":  `unknown key "token"`,
		"state: [":       "config.yaml",
	} {
		write(t, "config.yaml", content)
		wantText(t, b.run(t, exitUsage, "status --config config.yaml").stderr, want)
	}
	b.run(t, exitUsage, "status --config missing.yaml")
}

func TestVariables(t *testing.T) {
	b := newBroker(t)
	t.Setenv("GRIDBROKER_JSON", "1")
	t.Setenv("GRIDBROKER_BUDGET", "0.25")
	oneDocument[any](t, b.run(t, 0, "quote app.yaml").stdout)
	wantText(t, string(b.bodies["POST /quotes"]), `"budget":0.25`)
	t.Setenv("GRIDBROKER_BROKER", "nowhere")
	wantText(t, b.run(t, exitUsage, "status").stderr, `"nowhere"`)
	wantText(t, b.run(t, exitUsage, "quote app.yaml --grid grid.yaml").stderr, "GRIDBROKER_BROKER")
}
