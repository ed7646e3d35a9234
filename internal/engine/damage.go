package engine

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/core"
	"github.com/gridbroker/gridbroker/internal/files"
)

// lost names a stored file that is damaged or missing, and says what mends it. Any other error passes as it is.
func lost(err error, what, remedy string) error {
	if !files.Lost(err) {
		return err
	}
	state := "damaged in"
	if errors.Is(err, fs.ErrNotExist) {
		state = "missing from"
	}
	return &api.Error{Code: api.CodeDamaged, Message: fmt.Sprintf("%s is %s the broker's state folder; %s", what, state, remedy)}
}

// Output opens a large file that a task of an application left.
func (e *Engine) Output(app core.Application, checksum string) (*files.File, error) {
	file, err := e.Files.Outputs(app.ID.String()).Open(checksum)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && app.Cleaned:
		return nil, &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf("application %s has been cleaned, so its large files are gone", app.ID)}
	case missing:
		return nil, &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf(
			"application %s has no file %s; if a task left it, `gridbroker retry %[1]s` makes it again", app.ID, checksum)}
	}
	return file, lost(err, "the file", fmt.Sprintf("`gridbroker retry %s` makes it again", app.ID))
}
