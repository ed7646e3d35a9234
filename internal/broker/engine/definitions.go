package engine

import (
	"slices"
	"sync"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/transport/document"
)

// definitionCache holds the definitions that were used last, because each page of results needs its definition.
type definitionCache struct {
	sync.Mutex
	recent []cachedDefinition
}

type cachedDefinition struct {
	checksum string
	app      *api.Application
}

// moveToFront makes a definition the most recent one. The caller holds the lock.
func (c *definitionCache) moveToFront(checksum string, app *api.Application) {
	const most = 4
	others := slices.DeleteFunc(c.recent, func(d cachedDefinition) bool { return d.checksum == checksum })
	c.recent = append([]cachedDefinition{{checksum, app}}, others[:min(len(others), most-1)]...)
}

func (c *definitionCache) add(checksum string, app *api.Application) {
	c.Lock()
	defer c.Unlock()
	c.moveToFront(checksum, app)
}

// definition gives an application as it was submitted. Callers must not change it.
func (e *Engine) definition(checksum string) (*api.Application, error) {
	cache := &e.definitions
	cache.Lock()
	defer cache.Unlock()
	for _, cached := range cache.recent {
		if cached.checksum == checksum {
			cache.moveToFront(checksum, cached.app)
			return cached.app, nil
		}
	}
	app, err := e.readDefinition(checksum)
	if err != nil {
		return nil, explainLoss(err, "the application's definition, files/definitions/"+checksum+",", "submitting the same application again mends it")
	}
	cache.moveToFront(checksum, app)
	return app, nil
}

func (e *Engine) readDefinition(checksum string) (*api.Application, error) {
	file, err := e.Files.Definitions().Open(checksum)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var app api.Application
	return &app, document.ReadStored(file, &app)
}

// putDefinition stores an application, and gives its checksum.
func (e *Engine) putDefinition(app api.Application) (string, error) {
	text, sum, err := encodeDefinition(app)
	if err != nil {
		return "", err
	}
	return sum, e.Files.Definitions().Put(sum, text.Reader())
}

// encodeDefinition gives the text under which an application is stored, and its checksum.
func encodeDefinition(app api.Application) (text document.Text, sum string, err error) {
	if text, err = document.Encode(app); err == nil {
		sum, _, err = checksum.Read(text.Reader())
	}
	return text, sum, err
}
