package worker

import (
	"context"
	"errors"
)

// Args gives the words, after the executable, that run the lease in a folder.
func Args(leaseFolder string) []string { return []string{"worker", leaseFolder} }

// Main runs a lease. Its args are those of [Args], without the first.
func Main(ctx context.Context, args []string) error {
	return errors.New("the worker is not built yet")
}
