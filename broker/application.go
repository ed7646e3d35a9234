package broker

import (
	"context"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/agent/sshsite"
	"github.com/gridbroker/gridbroker/internal/site/worker"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
)

// LoadApplication reads an application file. The sources are its inputs, as the client's Upload takes them.
func LoadApplication(path string) (app api.Application, sources map[string]string, err error) {
	loaded, err := application.Load(path, time.Now())
	// Programs read and change Rows.
	unpack := func(s *api.Sweep) { s.Rows, s.Table = s.Table.Unpack(), nil }
	unpack(&loaded.Application.Sweep)
	for i := range loaded.Application.Stages {
		unpack(&loaded.Application.Stages[i].Sweep)
	}
	return loaded.Application, loaded.Sources, err
}

// RunWorker does what a broker starts its Options.Executable for: it runs the worker of
// a lease, or the agent of a site that is reached over ssh. A program that is its own
// Executable must call it, and then exit, when its first argument is "worker"; args are those after that one.
func RunWorker(ctx context.Context, args []string) error {
	if slices.Equal(args, []string{overssh.Flag}) {
		return sshsite.Main(ctx)
	}
	return worker.Main(ctx, args)
}
