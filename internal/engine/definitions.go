package engine

import (
	"encoding/json"
	"sync"

	"github.com/gridbroker/gridbroker/broker/api"
)

// definitionCache has the application that was read last: results are fetched page after page.
type definitionCache struct {
	sync.Mutex
	checksum string
	app      *api.Application
}

// definition gives an application as it was submitted. Callers must not change it.
func (e *Engine) definition(checksum string) (*api.Application, error) {
	cache := &e.definitions
	cache.Lock()
	defer cache.Unlock()
	if cache.checksum == checksum {
		return cache.app, nil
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
	cache.checksum, cache.app = checksum, &app
	return cache.app, nil
}
