package engine

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/files"
)

// definitionCache has the stage that was read last: results are fetched page after page.
type definitionCache struct {
	sync.Mutex
	checksum string
	stage    *api.Stage
}

// keepDefinition stores an application as a file, since a sweep may be too large for a row.
func (e *Engine) keepDefinition(app *api.Application) (checksum string, err error) {
	text, err := json.Marshal(app)
	if err != nil {
		return "", err
	}
	checksum = files.Checksum(text)
	return checksum, e.Files.Definitions().Put(checksum, bytes.NewReader(text))
}

// definition gives the stage of a stored application. Callers must not change it.
func (e *Engine) definition(checksum string) (*api.Stage, error) {
	cache := &e.definitions
	cache.Lock()
	defer cache.Unlock()
	if cache.checksum == checksum {
		return cache.stage, nil
	}
	file, err := e.Files.Definitions().Open(checksum)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var app api.Application
	if err := json.NewDecoder(file).Decode(&app); err != nil {
		return nil, err
	}
	cache.checksum, cache.stage = checksum, &app.Stage
	return cache.stage, nil
}
