package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/viper"
)

// settings come from flags, then GRIDBROKER_*, then the config file.
type settings struct {
	state          string
	stateIsDefault bool
	// grid is the path of a grid file. Empty is this machine.
	grid  string
	local bool
	// gridOnCommandLine says that --grid or --local was typed for this command.
	gridOnCommandLine bool
	json              bool
	logLevel          zerolog.Level

	algorithm string
	overrides overrides
	// notify is a command for a shell, run when a deadline is in danger.
	notify string

	remote remoteSettings
	serve  serveSettings
	// site is the path of an agent's site file.
	site string
	// secrets are the files that may hold a token, a key or a database's password.
	secrets []string
}

func addSettingFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.String("state", "", "keep applications in this `DIR` (default $XDG_STATE_HOME/gridbroker)")
	flags.String("grid", "", "use the sites of this `FILE` (default: this machine)")
	flags.Bool("local", false, "use this machine, even if it looks like a login node")
	flags.String("broker", "", "use the broker at this `URL`; its standbys follow after commas")
	flags.String("token-file", "", "read the token for --broker from this `FILE` (default: $GRIDBROKER_TOKEN)")
	flags.String("ca-file", "", "trust the certificates in this `FILE` for --broker (default: the system's)")
	flags.Bool("json", false, "put exactly one JSON document on stdout")
	flags.String("log-level", "", "log from this `LEVEL` up: trace, debug, info, warn, error or disabled (default error; info for serve and agent)")
	flags.String("config", "", "read settings from this `FILE` (default $XDG_CONFIG_HOME/gridbroker/config.yaml)")
	_ = root.MarkPersistentFlagDirname("state")
	_ = root.MarkPersistentFlagFilename("grid", "yaml", "yml")
}

func variableName(key string) string {
	return "GRIDBROKER_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
}

// wantsJSON finds --json without parsing anything else.
func wantsJSON(args []string) bool {
	if dash := slices.Index(args, "--"); dash >= 0 {
		args = args[:dash]
	}
	text := os.Getenv(variableName("json"))
	for _, arg := range args {
		if arg == "--json" {
			text = "true"
		} else if value, ok := strings.CutPrefix(arg, "--json="); ok {
			text = value
		}
	}
	wanted, _ := strconv.ParseBool(text)
	return wanted
}

// load reads every setting as text and parses it here, because viper's own
// conversions turn what they cannot read into a zero.
func (s *settings) load(cmd *cobra.Command) error {
	source, err := settingSources(cmd)
	if err != nil {
		return err
	}
	if s.json, err = boolSetting(source, "json"); err != nil {
		return err
	}
	if err := s.loadGrid(cmd, source); err != nil {
		return err
	}
	if err := cmp.Or(s.loadRemote(cmd, source), s.serve.load(source)); err != nil {
		return err
	}
	s.site = source.GetString("site")
	level := source.GetString("log-level")
	if !slices.Contains([]string{"trace", "debug", "info", "warn", "error", "disabled"}, level) {
		return fmt.Errorf("%q is not a log level; use trace, debug, info, warn, error or disabled", level)
	}
	s.logLevel, _ = zerolog.ParseLevel(level)
	s.algorithm = source.GetString("algorithm")
	s.overrides = overrides{
		budget:       source.GetString("budget"),
		sampleBudget: source.GetString("sample-budget"),
		deadline:     source.GetString("deadline"),
		optimize:     source.GetString("optimize"),
		estimate:     source.GetString("estimate"),
		class:        source.GetString("class"),
	}
	s.notify = source.GetString("notify")
	s.secrets = []string{source.GetString("config"), source.GetString("token-file"), source.GetString("tls-key")}
	if folder, err := userFolder("XDG_CONFIG_HOME", ".config"); err == nil {
		s.secrets = append(s.secrets, folder)
	}
	s.state = source.GetString("state")
	if s.state != "" {
		return nil
	}
	s.stateIsDefault = true
	if s.state, err = userFolder("XDG_STATE_HOME", ".local/state"); err != nil {
		return fmt.Errorf("there is no default state folder, as %w; pass --state DIR", err)
	}
	return nil
}

func settingSources(cmd *cobra.Command) (*viper.Viper, error) {
	source := viper.New()
	source.SetEnvPrefix("GRIDBROKER")
	source.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	source.AutomaticEnv()
	if flag := cmd.Flags().Lookup("state"); flag != nil {
		// The state of a task must not hide a folder that the environment or the config file names.
		if both, isBoth := flag.Value.(*stateFlag); isBoth {
			flag.Changed = both.folder != ""
		}
	}
	if err := source.BindPFlags(cmd.Flags()); err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(slices.Values(source.AllKeys())) {
		// An unset shell variable in `--budget "$B"` must not mean no budget.
		if flag := cmd.Flags().Lookup(key); flag.Changed && flag.Value.Type() == "string" && flag.Value.String() == "" {
			return nil, fmt.Errorf("--%s is empty; give it a value, or leave it out", key)
		}
	}
	source.SetDefault("insecure", false)
	source.SetDefault("log-level", "error")
	if isDaemon(cmd) {
		source.SetDefault("log-level", "info")
	}
	config, err := readConfig(source.GetString("config"))
	if err != nil {
		return nil, err
	}
	return source, source.MergeConfigMap(config)
}

func (s *settings) loadGrid(cmd *cobra.Command, source *viper.Viper) (err error) {
	if s.local, err = boolSetting(source, "local"); err != nil {
		return err
	}
	typedGrid, typedLocal := cmd.Flags().Changed("grid"), s.local && cmd.Flags().Changed("local")
	s.gridOnCommandLine = typedGrid || typedLocal
	if typedGrid || !typedLocal {
		s.grid = source.GetString("grid")
	}
	return nil
}

func boolSetting(source *viper.Viper, key string) (bool, error) {
	value, err := strconv.ParseBool(source.GetString(key))
	if err != nil {
		return false, fmt.Errorf("the setting %s (%s) is %q; use true or false", key, variableName(key), source.GetString(key))
	}
	return value, nil
}

// userFolder gives gridbroker's folder under an XDG variable, or under its default in the home folder.
func userFolder(variable, inHome string) (string, error) {
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "gridbroker"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, inHome, "gridbroker"), err
}
