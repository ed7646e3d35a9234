package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

// What is planned but not built is refused by name, never ignored.

func unbuiltCommands() []string {
	return []string{"submit", "serve", "agent", "probe", "account", "token", "backup", "solve", "sim", "predict"}
}

func unbuiltFlags() []string { return []string{"broker", "token-file", "detach"} }

// notBuilt is the refusal of what it names.
type notBuilt string

func (what notBuilt) Error() string {
	return string(what) + " is not built yet; this version runs applications in its own process, with `gridbroker run`"
}

func (c *cli) addUnbuilt(root *cobra.Command) {
	for _, name := range unbuiltCommands() {
		root.AddCommand(&cobra.Command{
			Use:                name,
			Hidden:             true,
			DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error {
				c.started = true
				return badInput(notBuilt("the command " + name))
			},
		})
	}
	for _, name := range unbuiltFlags() {
		root.PersistentFlags().BoolFunc(name, "", func(string) error { return notBuilt("--" + name) })
		root.PersistentFlags().Lookup(name).Hidden = true
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if unbuilt, ok := errors.AsType[notBuilt](err); ok {
			return unbuilt // Without the parser's talk of an invalid argument.
		}
		return err
	})
}
