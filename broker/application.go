package broker

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/application"
	"github.com/gridbroker/gridbroker/internal/worker"
)

// LoadApplication reads an application file. The sources are its inputs, as the client's Upload takes them.
func LoadApplication(path string) (app api.Application, sources map[string]string, err error) {
	loaded, err := application.Load(path, time.Now())
	return loaded.Application, loaded.Sources, err
}

// RunWorker runs the worker of one lease. A program that is its own
// Options.Executable must call it, and then exit, when its first argument is
// "worker"; args are the arguments after that one.
func RunWorker(ctx context.Context, args []string) error { return worker.Main(ctx, args) }
