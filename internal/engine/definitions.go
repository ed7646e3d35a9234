package engine

import (
	"encoding/json"
	"sync"

	"github.com/gridbroker/gridbroker/broker/api"
)

// definitionCache has the stage that was read last: results are fetched page after page.
type definitionCache struct {
	sync.Mutex
	checksum string
	stage    *api.Stage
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
