package results

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
)

// IncompleteError lists the files that are damaged or missing at the broker. All other files were delivered.
type IncompleteError struct {
	// lines describes the first few losses, and count counts them all.
	lines []string
	count int
}

// IsLoss reports whether an error says that the broker's copy of a file is damaged or gone.
func IsLoss(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && (refusal.Code == api.CodeDamaged || refusal.Code == api.CodeNotFound)
}

// Add notes why a file was not delivered, unless loss is nil.
func (e *IncompleteError) Add(name string, loss error) {
	const mostLines = 20
	if loss == nil {
		return
	}
	e.count++
	if len(e.lines) < mostLines {
		e.lines = append(e.lines, fmt.Sprintf("%q: %v", name, loss))
	}
}

// Err gives nil if nothing was added.
func (e *IncompleteError) Err() error {
	if e.count == 0 {
		return nil
	}
	return e
}

func (e *IncompleteError) Error() string {
	text := "everything was delivered except:\n  " + strings.Join(e.lines, "\n  ")
	if more := e.count - len(e.lines); more > 0 {
		text += fmt.Sprintf("\n  and %d more files", more)
	}
	return text
}
