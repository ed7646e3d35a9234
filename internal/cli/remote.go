package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/viper"

	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
)

// tokenVariable names the environment variable that holds a token. There is no flag for a token, because other
// users can see a command line.
const tokenVariable = "GRIDBROKER_TOKEN"

// remoteSettings say how to reach a remote broker. If urls is empty, the broker of the state folder is used.
type remoteSettings struct {
	urls, tokenFile, caFile string
	// flags are the words of the command line that chose the broker.
	flags []string
}

func (s *settings) loadRemote(cmd *cobra.Command, source *viper.Viper) error {
	r := remoteSettings{urls: source.GetString("broker"), tokenFile: source.GetString("token-file"), caFile: source.GetString("ca-file")}
	flags := cmd.Flags()
	for _, name := range []string{"broker", "token-file", "ca-file"} {
		if flags.Changed(name) {
			r.flags = append(r.flags, "--"+name, source.GetString(name))
		}
	}
	if os.Getenv(tokenVariable) != "" && !flags.Changed("token-file") && os.Getenv(variableName("token-file")) == "" {
		r.tokenFile = "" // The token file came from the config file, and a variable overrides that.
	}
	if r.urls != "" && s.gridOnCommandLine {
		if flags.Changed("broker") || os.Getenv(variableName("broker")) != "" {
			return usagef("--broker runs on that broker's own sites, which `gridbroker sites` lists; leave out --grid and --local, or else --broker (%s)", variableName("broker"))
		}
		// The config file's broker is only a default.
		r = remoteSettings{flags: []string{"--local"}}
		if s.grid != "" {
			r.flags = []string{"--grid", s.grid}
		}
	}
	s.remote = r
	return nil
}

func (r remoteSettings) endpoint() (_ remote.Endpoint, err error) {
	options := remote.Options{URLs: r.urls, CAFile: r.caFile}
	if r.tokenFile != "" {
		options.Token, err = remote.ReadToken(r.tokenFile)
	} else if text := os.Getenv(tokenVariable); text != "" {
		options.Token, err = remote.ParseToken(tokenVariable, text)
	}
	if err != nil {
		return remote.Endpoint{}, badInput(err)
	}
	endpoint, err := remote.Connect(options)
	return endpoint, badInput(err)
}

// remoteBroker is the broker of --broker. Its leases are not this process's to pause.
type remoteBroker struct{ client *client.Client }

func (b remoteBroker) Client() *client.Client    { return b.client }
func (remoteBroker) Shared() bool                { return true }
func (remoteBroker) Pause(context.Context) error { return nil }
func (remoteBroker) Close() error                { return nil }
