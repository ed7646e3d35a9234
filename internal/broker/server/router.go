package server

import (
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// router gives an operation to huma only at its first request. huma then builds the schemas of all its types, and
// doing that for the whole API would take most of the time of a broker that is started for one command.
type router struct {
	http.ServeMux
	operations []registration
}

// registration adds one operation to an API.
type registration func(huma.API)

func (r *router) add(pattern string, register registration) {
	r.operations = append(r.operations, register)
	r.Handle(pattern, onDemand(register))
}

// addDocument serves the OpenAPI document of the operations so far, in each of huma's forms.
func (r *router) addDocument() {
	whole := onDemand(r.operations...)
	for _, form := range []string{".json", ".yaml", "-3.0.json", "-3.0.yaml"} {
		r.Handle("GET /openapi"+form, whole)
	}
}

// onDemand gives the operations an API of their own, because huma cannot add to one that is serving.
func onDemand(operations ...registration) http.Handler {
	build := sync.OnceValue(func() http.Handler {
		mux := http.NewServeMux()
		api := humago.New(mux, config())
		for _, register := range operations {
			register(api)
		}
		return mux
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { build().ServeHTTP(w, r) })
}
