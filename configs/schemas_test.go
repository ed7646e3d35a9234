package configs

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// keysOf lists the names of the properties that a schema has, at any depth.
func keysOf(schema any) (keys []string) {
	switch schema := schema.(type) {
	case []any:
		for _, item := range schema {
			keys = append(keys, keysOf(item)...)
		}
	case map[string]any:
		if properties, _ := schema["properties"].(map[string]any); schema["type"] == "object" {
			keys = slices.Collect(maps.Keys(properties))
		}
		for _, value := range schema {
			keys = append(keys, keysOf(value)...)
		}
	}
	return keys
}

func TestSchemasHaveTheKeysThatAreRead(t *testing.T) {
	reader := regexp.MustCompile(`(?m)(?:^\s+|Reader\{)"(\w+)": +[a-zA-Z]`)
	for name, folder := range map[string]string{"application": "../internal/spec/application", "grid": "../sites", "topology": "../testbed/internal/topologystudy"} {
		var schema any
		text, err := Schemas.ReadFile("schemas/" + name + ".schema.json")
		if err = cmp.Or(err, json.Unmarshal(text, &schema)); err != nil {
			t.Fatal(err)
		}
		// Every kind of experiment has these keys, so they are read elsewhere.
		read := map[string][]string{"topology": {"kind", "name", "description", "seeds"}}[name]
		paths, _ := filepath.Glob(folder + "/*.go")
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			source, _ := os.ReadFile(path)
			for _, match := range reader.FindAllSubmatch(source, -1) {
				read = append(read, string(match[1]))
			}
		}
		set := func(keys []string) []string { return slices.Compact(slices.Sorted(slices.Values(keys))) }
		if got, want := set(keysOf(schema)), set(read); !slices.Equal(got, want) {
			t.Errorf("the schema of the %s has the keys\n%v, and these are read:\n%v", name, got, want)
		}
	}
}
