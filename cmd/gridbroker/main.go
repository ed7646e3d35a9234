// Gridbroker runs many tasks across clusters, within a budget and by a deadline.
// See `gridbroker --help`.
package main

import (
	"context"
	"os"

	"github.com/gridbroker/gridbroker/internal/cli"
)

func main() {
	err := cli.Run(context.Background(), os.Args[1:], cli.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	os.Exit(cli.ExitCode(err))
}
