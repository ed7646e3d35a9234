package attempt

import (
	"errors"
	"fmt"
	"os"
)

// openStdin gives a file with no name that holds the task's standard input. Unlike a pipe, it needs no writer to wait for the task.
func (a *Attempt) openStdin() (*os.File, error) {
	file, err := os.CreateTemp(a.runner.claim.Scratch(), "stdin-")
	if err != nil {
		return nil, fmt.Errorf("keep the standard input: %w", err)
	}
	_, err = file.WriteAt(a.task.Stdin, 0)
	if err = errors.Join(err, os.Remove(file.Name())); err != nil {
		return nil, errors.Join(fmt.Errorf("keep the standard input: %w", err), file.Close())
	}
	return file, nil
}
