package server

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/core"
	"github.com/gridbroker/gridbroker/internal/engine"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// Options are the parts behind the API.
type Options struct {
	Engine *engine.Engine
	// StartGrid returns once the agents of a user's own grid have made their offers.
	StartGrid func(context.Context, core.GridID) error
	Log       zerolog.Logger
}

type server struct {
	Options
	api huma.API
}

// New gives the handler of the API, for callers that own the state folder.
func New(options Options) http.Handler {
	mux := http.NewServeMux()
	s := &server{Options: options, api: humago.New(mux, config())}
	s.routeGrids()
	s.routeFiles()
	s.routeApplications()
	s.routeSteering()
	return mux
}

func config() huma.Config {
	config := huma.DefaultConfig("gridbroker", "1")
	// The docs page loads a script from elsewhere, and the hooks add a key to every answer.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Transformers = []huma.Transformer{restateRefusal}
	strict := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshalStrictly}
	config.Formats = map[string]huma.Format{"application/json": strict, "json": strict}
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	for _, number := range []reflect.Type{reflect.TypeFor[units.Credits](), reflect.TypeFor[units.Seconds]()} {
		config.Components.Schemas.RegisterTypeAlias(number, reflect.TypeFor[float64]())
	}
	return config
}

// schemaName tells a site as a grid describes it from a site as the broker sees it.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	if t.PkgPath() == reflect.TypeFor[sites.Grid]().PkgPath() {
		return name + "Description"
	}
	return name
}

// unmarshalStrictly refuses unknown keys: a misspelt budget must not mean no budget.
func unmarshalStrictly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
