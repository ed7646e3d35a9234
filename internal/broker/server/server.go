package server

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/engine"
	"github.com/gridbroker/gridbroker/internal/broker/server/access"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// Options are the parts behind the API.
type Options struct {
	Engine  *engine.Engine
	Agents  LocalAgents
	Tokens  *access.Tokens
	Metrics http.Handler
	Log     zerolog.Logger
}

// LocalAgents are the agents that the broker starts itself, for its users' own grids.
type LocalAgents interface {
	// Start returns once the sites of a grid have reported. TryStart also succeeds if no site can be reached.
	Start(ctx context.Context, grid core.GridID) error
	TryStart(ctx context.Context, grid core.GridID) error
	// AddGrid stores a grid for the caller's environment. GridFor gives a stored one's counterpart for that.
	AddGrid(ctx context.Context, grid sites.Grid) (core.GridID, error)
	GridFor(ctx context.Context, grid core.GridID) (core.GridID, error)
	Runs(site core.SiteID) bool
	Clean(ctx context.Context, cleaned engine.Cleaned, dryRun bool) ([]api.CleanedSite, error)
}

type server struct {
	Options
	router router
	// onlyLink is set on a server that serves one agent; see ForAgent.
	onlyLink engine.AgentLink
	rates    access.Rates
	turns    *turns
}

// New gives the handler of the API. Its OpenAPI document is at /openapi.json.
func New(options Options) http.Handler {
	s := &server{Options: options}
	s.turns = newTurns(func() (*os.File, error) { return s.Engine.Files.Temporary() })
	s.routeGrids()
	s.routeFiles()
	s.routeApplications()
	s.routeResults()
	s.routeControl()
	s.routeOpen()
	s.routeSessions()
	s.routePredictions()
	s.routeAccounts()
	s.routeTokens()
	s.routeAgents()
	s.routeOperations()
	s.router.addDocument()
	return &s.router
}

func config() huma.Config {
	config := huma.DefaultConfig("gridbroker", "1")
	// The docs page loads a script from elsewhere, and the hooks add a key to every answer.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Transformers = []huma.Transformer{convertHumaError}
	strict := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshalStrictly}
	config.Formats = map[string]huma.Format{"application/json": strict, "json": strict}
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	for _, number := range []reflect.Type{reflect.TypeFor[units.Credits](), reflect.TypeFor[units.Seconds]()} {
		config.Components.Schemas.RegisterTypeAlias(number, reflect.TypeFor[float64]())
	}
	return config
}

// schemaName prefixes a type's name with its package, unless that is api, because several packages have a Site or a Task.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if pkg := path.Base(t.PkgPath()); pkg != "api" {
		return pkg + "." + name
	}
	return name
}

// unmarshalStrictly refuses unknown keys: a misspelt budget must not mean no budget.
func unmarshalStrictly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
