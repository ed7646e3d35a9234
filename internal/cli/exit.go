package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

const (
	exitFailure = 1
	exitUsage   = 2
	exitLimit   = 3
)

var errInterrupted = errors.New("interrupted")

// exitError is an error that has its own exit code.
type exitError struct {
	code int
	error
}

func (e *exitError) Unwrap() error { return e.error }

// badInput gives an error the exit code for bad usage or input. Nil stays nil.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{exitUsage, err}
}

func usagef(format string, args ...any) error { return badInput(fmt.Errorf(format, args...)) }

// ExitCode gives the exit code for the result of Run.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	if _, ok := errors.AsType[*results.UnusableError](err); ok {
		return exitUsage
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		switch refusal.Code {
		case api.CodeInvalid, api.CodeNotFound, api.CodeConflict, api.CodeTooLarge, api.CodeUnauthorized, api.CodeTooManyLogins, api.CodeForbidden, api.CodeOverQuota:
			return exitUsage
		case api.CodeInfeasible:
			return exitLimit
		}
	}
	return exitFailure
}

// isCancellation reports whether err comes from an interrupt. It also checks for the context's cause, because
// net/http returns that.
func isCancellation(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, errInterrupted)
}

// isConflict reports whether a request was refused for the state that its application or task is in.
func isConflict(err error) bool {
	refusal, refused := errors.AsType[*api.Error](err)
	return refused && refusal.Code == api.CodeConflict
}
